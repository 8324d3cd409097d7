#pragma once

// app/commands/ has a file for each command, which declares its flags and then runs it.

#include <functional>
#include <ostream>

#include "app/flags/flags.h"

namespace headroom::app {

// A failure with no message has been reported already.
using Action = std::function<Result<>(std::ostream& out, std::ostream& errors)>;

// Each declares a command's flags, and gives what to do once they are read.
Action declare_run(Flags& flags);
Action declare_adopt(Flags& flags);
Action declare_forecast(Flags& flags);
Action declare_recommend(Flags& flags);
Action declare_simulate(Flags& flags);
Action declare_tune(Flags& flags);
Action declare_status(Flags& flags);
Action declare_explain(Flags& flags);
Action declare_report(Flags& flags);
Action declare_fit(Flags& flags);
Action declare_pause(Flags& flags);
Action declare_resume(Flags& flags);
Action declare_doctor(Flags& flags);
Action declare_reclaim(Flags& flags);

}  // namespace headroom::app
