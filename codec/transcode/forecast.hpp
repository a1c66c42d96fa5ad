#pragma once

#include "codec/transcode/cell_context.hpp"
#include "codec/transcode/column_kernels.hpp"

namespace tightwire::TIGHTWIRE_VARIANT {

template <class P, class Cells>
[[gnu::always_inline]] inline Cells magnitude(Cells cells) {
  return P::as_signed(cells) < 0 ? 0 - cells : cells;
}

/// Clears the cells of the pack at `row` that are padding.
template <class P>
[[gnu::always_inline]] inline P::Cells real_rows(const TableView& view, std::size_t row,
                                                 typename P::Cells cells) {
  if constexpr (P::width == 1) return cells;
  return P::indexes() < static_cast<Cell>(view.rows - row) ? cells : typename P::Cells{};
}

/// What both ends know about a pack of cells before their values.
template <class P>
class Forecast {
 public:
  using Cells = P::Cells;
  using Reals = P::Reals;
  using Mask = decltype(Cells{} == Cells{});

  [[gnu::always_inline]] Forecast(const LaneModel& model, const TableView& view, std::size_t row)
      : view_(view), row_(row), at_(model.lane * view.stride + row) {
    const Cells past = P::load_bytes(view.base_states + at_);
    base = P::load_cells(view.base_values + at_);
    fresh = past == cell_state::unpaired;
    open = Cells{} == 0;
    if (model.gate.mask != 0) {
      const Cells gate = cells(view.values, model.gate.column) & model.gate.mask;
      open = gate != 0;
      fresh = fresh | (gate != (cells(view.base_values, model.gate.column) & model.gate.mask));
    }
    choose_context(model, past & cell_state::class_mask);
    predict(model, past >> cell_state::choice_shift);
  }

  /// Stores the classes that the cells' symbols give them, and returns them.
  [[nodiscard, gnu::always_inline]] Cells classify(Cells symbols) const {
    Cells classes =
        symbols <= symbol::last_class ? symbols + 1 : splat<Cells>(cell_state::constant);
    classes = symbols == symbol::hold ? Cells{} : classes;
    classes = symbols >= symbol::literal ? splat<Cells>(cell_state::from_memory) : classes;
    classes = fresh ? splat<Cells>(cell_state::was_fresh) : classes;
    classes = open ? classes : Cells{};
    P::store_cells(view_.classes + at_, classes);
    return classes;
  }

  /// Stores the values with their trends and states. Returns which differ from the baseline.
  [[nodiscard, gnu::always_inline]] Cells keep(Cells value, Cells classes) const {
    const Cells change = value - base;
    const Cells trend = fresh ? Cells{} : change;
    const Cells miss_of_hold = magnitude<P>(trend);
    const Cells miss_of_half = magnitude<P>(trend - Cells(P::as_signed(carried_) >> 1));
    const Cells miss_so_far = miss_of_half < miss_of_hold ? miss_of_half : miss_of_hold;
    Cells choice =
        miss_of_half < miss_of_hold ? splat<Cells>(1U << cell_state::choice_shift) : Cells{};
    choice = magnitude<P>(trend - carried_) < miss_so_far
                 ? splat<Cells>(2U << cell_state::choice_shift)
                 : choice;
    P::store_cells(view_.values + at_, value);
    P::store_cells(view_.trends + at_, trend);
    P::store_bytes(view_.states + at_, classes | choice);
    return real_rows<P>(view_, row_, change);
  }

  Cells base, prediction, context;
  Mask open;   ///< The cell has a value.
  Mask fresh;  ///< The baseline says nothing about it.

 private:
  [[nodiscard]] Cells cells(const Cell* table, std::size_t lane) const {
    return P::load_cells(table + lane * view_.stride + row_);
  }

  [[gnu::always_inline]] void predict(const LaneModel& model, Cells choice) {
    const Reals carried = P::from_integer(P::load_cells(view_.base_trends + at_)) * view_.ratio;
    carried_ = round_to_cell<P>(carried);
    Reals change = carried * P::pick(model.trend, choice);
    if (model.sibling != none) {
      const Cells now = cells(view_.values, model.sibling);
      const Cells then = model.from_zero ? Cells{} : cells(view_.base_values, model.sibling);
      change += P::from_integer(cells(view_.base_trends, model.sibling)) *
                (model.sibling_trend * view_.ratio);
      change += P::from_integer(now - then) * model.sibling_change +
                P::from_integer(now + then) * (model.sibling_rate * view_.elapsed);
    }
    prediction = fresh ? Cells{} : round_to_cell<P>(change) + (model.from_zero ? Cells{} : base);
  }

  [[gnu::always_inline]] void choose_context(const LaneModel& model, Cells own) {
    Cells near = own;
    Cells near_past = own;
    if (model.near != none) {
      near = cells(view_.classes, model.near);
      near_past = P::load_bytes(view_.base_states + model.near * view_.stride + row_) &
                  cell_state::class_mask;
    }
    const Cells index = cell_context<P>(model, own, near, near_past,
                                        model.far != none ? cells(view_.classes, model.far) : own);
    context = (fresh ? splat<Cells>(context::fresh) : index) + model.first_context;
    context = open ? context : splat<Cells>(context::plain);
  }

  const TableView& view_;
  std::size_t row_, at_;
  Cells carried_;  ///< The baseline's trend over the time since.
};

}  // namespace tightwire::TIGHTWIRE_VARIANT
