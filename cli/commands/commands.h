#pragma once

#include "console.h"
#include "options.h"

namespace mien::cli {

/// The program's exit status.
enum class Status { kAllDone = 0, kSomeFailed = 1, kNothingDone = 2 };

inline Status status_of(std::size_t done, std::size_t failed) {
  return failed == 0 ? Status::kAllDone : done > 0 ? Status::kSomeFailed : Status::kNothingDone;
}

/// A command reports a bad input and carries on. It throws when it cannot carry on.
using Command = Status (*)(const Options& options, Console& console);

Status detect(const Options& options, Console& console);
Status embed(const Options& options, Console& console);
Status compare(const Options& options, Console& console);
Status enroll(const Options& options, Console& console);
Status identify(const Options& options, Console& console);
Status index(const Options& options, Console& console);
Status faces(const Options& options, Console& console);
Status people(const Options& options, Console& console);
Status reembed(const Options& options, Console& console);
Status track(const Options& options, Console& console);
Status blur(const Options& options, Console& console);
Status train(const Options& options, Console& console);
Status evaluate(const Options& options, Console& console);
Status classify(const Options& options, Console& console);
Status infer(const Options& options, Console& console);
Status models(const Options& options, Console& console);
Status devices(const Options& options, Console& console);

// These are in server/. See hand_over.cc.
Status review(const Options& options, Console& console);
Status serve(const Options& options, Console& console);
Status watch(const Options& options, Console& console);

}  // namespace mien::cli
