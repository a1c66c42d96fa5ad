#include <fmt/format.h>

#include <algorithm>

#include "tools/analyze/report.hpp"

namespace tightwire {
namespace {

constexpr const char* head = R"html(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tightwire analysis</title>
<style>
body { font: 15px/1.4 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 960px;
       margin: 24px auto; padding: 0 16px; overflow-wrap: anywhere }
h1 { font-size: 24px; margin: 0 } h2 { font-size: 17px; margin: 24px 0 8px }
p, figcaption { color: #525c6b; margin: 4px 0 }
.warning { color: inherit; background: #fff4d6; padding: 8px 12px; margin-top: 8px }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: 2px 12px 2px 0; border-bottom: 1px solid #e3e7ec }
.map { position: relative; height: 300px }
.map div { position: absolute; box-sizing: border-box; border: 1px solid #fff; overflow: hidden }
.map span { display: block; padding: 3px 6px; font-size: 12px }
.key { padding: 1px 8px; font-size: 12px }
.lossy, .exact, .overhead { color: #fff }
.lossy { background: #2563b0 } .exact { background: #1b7a68 } .overhead { background: #687282 }
svg { display: block; width: 100% } svg text { font-size: 12px; fill: #525c6b }
polyline { fill: none; stroke-width: 2 } line { stroke: #e3e7ec } rect { fill: #2563b0 }
.errors { display: grid; grid-template-columns: repeat(auto-fill, minmax(170px, 1fr)); gap: 16px }
figure { margin: 0; font-size: 12px }
</style>
)html";

/// Safe between tags and within a quoted attribute.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      safe += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      safe += static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
    }
  }
  return safe;
}

std::string table_of(const TextTable& rows) {
  std::string html = "<table>";
  for (const auto& row : rows) {
    html += "<tr>";
    for (const std::string& cell : row)
      html += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

/// In percent of the map, which is about three times as wide as it is high.
struct Box {
  double left, top, width, height;
};

double bits_of(std::span<const FieldCost> fields) {
  double bits = 0;
  for (const FieldCost& field : fields) bits += field.bits;
  return bits;
}

/// Cuts the box across its longer side, between two halves of the bits, down to single fields.
std::string tiles(std::span<const FieldCost> fields, Box box) {
  const double bits = bits_of(fields);
  if (bits <= 0) return "";
  const double share = box.width * box.height / 100;
  if (fields.size() == 1) {
    constexpr std::array classes{"lossy", "exact", "overhead"};
    const std::string label = fmt::format("{} {:.1f}%", escaped(fields[0].name), share);
    return fmt::format(
        "<div class=\"{}\" style=\"left:{:.3f}%;top:{:.3f}%;width:{:.3f}%;height:{:.3f}%\" "
        "title=\"{}\"><span>{}</span></div>\n",
        classes[static_cast<std::size_t>(fields[0].kind)], box.left, box.top, box.width, box.height,
        label, share >= 1.5 ? label : "");
  }
  std::size_t count = 1;
  double taken = fields[0].bits;
  while (count + 1 < fields.size() && taken + fields[count].bits / 2 < bits / 2)
    taken += fields[count++].bits;
  Box first = box;
  Box second = box;
  if (2 * box.width > box.height) {
    first.width *= taken / bits;
    second.left += first.width;
    second.width -= first.width;
  } else {
    first.height *= taken / bits;
    second.top += first.height;
    second.height -= first.height;
  }
  return tiles(fields.first(count), first) + tiles(fields.subspan(count), second);
}

std::string bandwidth_chart(const Analysis& analysis) {
  // The last second is only a part of one, and would draw a false drop.
  const std::int64_t seconds = analysis.by_second.empty() ? 0 : analysis.by_second.rbegin()->first;
  if (seconds < 2) return "<p>The capture is too short to chart.</p>\n";
  const std::int64_t step = (seconds + 299) / 300;
  std::vector<std::array<double, 2>> rates(seconds / step);
  double top = 1;
  for (const auto& [second, traffic] : analysis.by_second) {
    if (second / step >= std::ssize(rates)) break;
    auto& [raw, wire] = rates[second / step];
    raw += traffic.raw.with_headers() * 8 / 1000 / static_cast<double>(step);
    wire += traffic.wire.with_headers() * 8 / 1000 / static_cast<double>(step);
    top = std::max({top, raw, wire});
  }
  std::string svg = R"(<svg viewBox="0 0 960 170" role="img" aria-label="Bandwidth over time">)";
  for (const double level : {0.0, 0.5, 1.0}) {
    svg += fmt::format(
        R"(<line x1="90" x2="880" y1="{0}" y2="{0}"/><text x="84" y="{0}" dy="4" text-anchor="end">)"
        R"({1:.0f} kbit/s</text><text x="{2}" y="166" text-anchor="middle">{3:g} s</text>)",
        148 - 138 * level, top * level, 90 + 790 * level, static_cast<double>(seconds) * level);
  }
  for (std::size_t series = 0; series < 2; ++series) {
    const auto height = [&](const auto& rate) { return 148 - 138 * rate[series] / top; };
    svg += fmt::format(R"(<polyline stroke="{}" points=")", series == 0 ? "#c2571a" : "#2563b0");
    for (std::size_t at = 0; at < rates.size(); ++at)
      svg += fmt::format("{},{:.1f} ", 90 + 790 * at / (rates.size() - 1), height(rates[at]));
    svg += fmt::format(R"("/><text x="886" y="{:.1f}" dy="4">{}</text>)", height(rates.back()),
                       series == 0 ? "the game" : "Tightwire");
  }
  return svg + "</svg>\n";
}

std::string histogram(const std::string& name, const ErrorLog::Entry& error) {
  const auto tallest = static_cast<double>(std::ranges::max(error.histogram));
  std::string html = R"(<figure><svg viewBox="0 0 200 60">)";
  for (std::size_t bin = 0; bin < error.histogram.size(); ++bin) {
    const double height = 60 * ratio(static_cast<double>(error.histogram[bin]), tallest);
    html += fmt::format(
        R"(<rect x="{}" y="{:.1f}" width="9" height="{:.1f}"><title>{} values</title></rect>)",
        10 * bin, 60 - height, height, error.histogram[bin]);
  }
  return html +
         fmt::format("</svg><figcaption>{}<br>worst {:.4g} of {:.4g}</figcaption></figure>\n",
                     escaped(name), error.worst, error.bound);
}

}  // namespace

std::string html_report(const Analysis& analysis, const Advice& advice) {
  std::string html =
      fmt::format("{}<h1>{}</h1>\n<p>{}</p>\n<p>{}</p>\n", head, escaped(saving_line(analysis)),
                  escaped(conditions_line(analysis)), escaped(opacity_line(analysis)));
  for (const std::string& warning : advice.warnings)
    html += "<p class=\"warning\">" + escaped(warning) + "</p>\n";
  html += "<h2>Bytes for each datagram</h2>\n" + table_of(traffic_table(analysis));
  html += "<h2>Where the bits go</h2>\n<div class=\"map\">" +
          tiles(analysis.fields, {0, 0, 100, 100}) +
          R"(</div><p><span class="key lossy">lossy</span> <span class="key exact">exact</span> )"
          R"(<span class="key overhead">structure and headers</span></p>)";
  html +=
      "\n<h2>Bandwidth of all players, with IP and UDP headers</h2>\n" + bandwidth_chart(analysis);
  std::string errors;
  for (const FieldCost& field : analysis.fields) {
    if (field.error) errors += histogram(field.name, *field.error);
  }
  if (!errors.empty())
    html += "<h2>Errors, from none to the bound</h2>\n<div class=\"errors\">" + errors + "</div>\n";
  if (!advice.suggestions.empty())
    html += "<h2>Next steps</h2>\n" + table_of(suggestion_table(advice));
  return html + "<h2>Bits for each datagram</h2>\n" + table_of(cost_table(analysis)) + "</html>\n";
}

}  // namespace tightwire
