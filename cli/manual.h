#pragma once

#include <span>
#include <string>
#include <string_view>

#include "commands/commands.h"

namespace mien::cli {

/// The sets of options that a command may take, as bits.
enum OptionSet : unsigned {
  kDeviceOptions = 1U << 0,
  kModelsOption = 1U << 1,
  kDetectorOptions = 1U << 2,
  kEmbedderOption = 1U << 3,
  kDrawOption = 1U << 4,
  kThresholdOption = 1U << 5,
  kTopOption = 1U << 6,
  kNameOption = 1U << 7,
  kOutputOption = 1U << 8,
  kDownloadOption = 1U << 9,
  kTrainingOptions = 1U << 10,
  kClassifierOptions = 1U << 11,
  kAttributeOption = 1U << 12,
  kGalleryOptions = 1U << 13,
  kTrackOptions = 1U << 14,
  kBlurOptions = 1U << 15,
  kFacesOptions = 1U << 16,
  kIndexOptions = 1U << 17,
  kPresetOption = 1U << 18,
  kFalseAcceptOption = 1U << 19,
  kFaceDetailOptions = 1U << 20,
  kBoxOption = 1U << 21,
  kPairOptions = 1U << 22,
  kEvaluationOptions = 1U << 23,
  kPeopleOptions = 1U << 24,
  kListenOptions = 1U << 25,
  kServeOptions = 1U << 26,
  kWatchOptions = 1U << 27,
  kReviewOptions = 1U << 28,
  kSavePlanOption = 1U << 29,
};

/// One command's function, operands, options and help.
struct CommandSpec {
  std::string_view name;
  Command command = nullptr;
  std::string_view
      operands;          ///< As the usage line shows them. `check_operand_count` reads their number here.
  unsigned options = 0;  ///< OptionSet bits.
  std::string_view summary;
  std::string_view details;
  std::string_view examples;
};

std::span<const CommandSpec> command_specs();

/// Throws unless `count` operands fit `operands`, such as "GALLERY INPUT...". Each word before any option or
/// bracket is a required operand, and "..." allows any number more. The error quotes `usage`.
void check_operand_count(std::size_t count, std::string_view operands, std::string_view usage);

/// What `mien --help` prints.
std::string overview();

}  // namespace mien::cli
