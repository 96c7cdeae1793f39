// Branches, calls, barriers, and the instructions that only order or wait.
#include "gfx90a/wave.h"

namespace sim {
namespace {

template <class Condition>
Handler branch(Condition) {
  return [](Wave& wave, const Instruction& instruction) {
    if (Condition()(wave)) wave.pc += i64{4} * static_cast<i16>(instruction.operands[0].integer);
  };
}

}  // namespace

void addControlFlow(InstructionSet& set) {
  set["s_branch"] = branch([](const Wave&) { return true; });
  set["s_cbranch_scc0"] = branch([](const Wave& wave) { return !wave.scc; });
  set["s_cbranch_scc1"] = branch([](const Wave& wave) { return wave.scc; });
  set["s_cbranch_vccz"] = branch([](const Wave& wave) { return wave.pair(Wave::kVcc) == 0; });
  set["s_cbranch_vccnz"] = branch([](const Wave& wave) { return wave.pair(Wave::kVcc) != 0; });
  set["s_cbranch_execz"] = branch([](const Wave& wave) { return wave.exec() == 0; });
  set["s_cbranch_execnz"] = branch([](const Wave& wave) { return wave.exec() != 0; });

  set["s_getpc_b64"] = [](Wave& wave, const Instruction& i) { wave.setPair(i.operands[0].index, wave.pc); };
  set["s_setpc_b64"] = [](Wave& wave, const Instruction& i) { wave.pc = wave.scalar64(i.operands[0]); };
  set["s_swappc_b64"] = [](Wave& wave, const Instruction& i) {
    wave.pc = wave.scalar64(i.operands[1]);
    wave.setPair(i.operands[0].index, i.end);
  };

  set["s_endpgm"] = [](Wave& wave, const Instruction&) { wave.state = Wave::State::Ended; };
  set["s_barrier"] = [](Wave& wave, const Instruction&) { wave.state = Wave::State::AtBarrier; };
  set["s_trap"] = [](Wave&, const Instruction&) { throw IllegalOperation("the kernel trapped"); };

  // There are no caches and no pipeline here.
  for (const char* name : {"s_nop", "s_waitcnt", "s_sleep", "s_setprio", "v_nop", "buffer_wbl2", "buffer_invl2",
                           "buffer_wbinvl1", "buffer_wbinvl1_vol"}) {
    set[name] = [](Wave&, const Instruction&) {};
  }
}

}  // namespace sim
