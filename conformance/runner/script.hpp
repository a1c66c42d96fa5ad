#pragma once

#include "codec/simulate/simulation.hpp"

namespace tightwire {

/// Requests for an adapter, the first of which is `reset`.
using Script = std::vector<std::string>;

/// While it exists, writes down each simulation on this thread as a script.
class ScriptRecorder final : public Simulation::Recorder {
 public:
  ScriptRecorder() { Simulation::recorder = this; }
  ScriptRecorder(const ScriptRecorder&) = delete;
  ScriptRecorder& operator=(const ScriptRecorder&) = delete;
  ~ScriptRecorder() override { Simulation::recorder = nullptr; }

  /// This thread's, or null.
  [[nodiscard]] static ScriptRecorder* current() noexcept {
    return dynamic_cast<ScriptRecorder*>(Simulation::recorder);
  }

  /// Begins a script that loads a file as plan 0, and has no link.
  void start_with_plan(Bytes file);

  void on_start() override;
  void on_new_end(Direction end, Bytes random, PacketSizes sizes, const PlanList& plans) override;
  void on_call(std::string_view verb, Direction end, Time now,
               std::span<const Bytes> arguments) override;

  std::vector<Script> scripts;

 private:
  PlanList plans_;  ///< Those that the current script has loaded.
};

}  // namespace tightwire
