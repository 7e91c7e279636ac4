#include "manual.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fail.h"

namespace mien::cli {
namespace {

constexpr unsigned kDetecting = kDeviceOptions | kModelsOption | kPresetOption | kDetectorOptions;
constexpr unsigned kEmbedding = kDetecting | kEmbedderOption;
constexpr unsigned kDescribing = kEmbedding | kAttributeOption | kDrawOption | kFaceDetailOptions;

constexpr std::string_view kInputs =
    "An INPUT is a picture (JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF, BMP or PNM), a folder (searched "
    "recursively), or - for standard input.";

constexpr std::array kCommands = {
    CommandSpec{.name = "detect",
                .command = detect,
                .operands = "INPUT...",
                .options = kDescribing,
                .summary = "Find the faces in pictures",
                .details = kInputs,
                .examples = "  mien detect party.jpg\n"
                            "  mien detect photos/ --json --draw boxes/\n"
                            "  mien detect selfie.jpg --mesh --liveness --crops faces/ --json"},
    CommandSpec{.name = "embed",
                .command = embed,
                .operands = "INPUT...",
                .options = kDescribing,
                .summary = "Describe each face as a vector",
                .details = kInputs,
                .examples = "  mien embed photos/ --json > faces.jsonl\n"
                            "  mien embed crops/ --detector none --csv > faces.csv"},
    CommandSpec{
        .name = "compare",
        .command = compare,
        .operands = "A B",
        .options = kEmbedding | kThresholdOption | kFalseAcceptOption | kPairOptions,
        .summary = "Tell whether two pictures show the same person",
        .details =
            "The largest and most central face of each is compared. The exit status is 0 for either answer.",
        .examples = "  mien compare passport.jpg selfie.jpg\n"
                    "  mien compare passport.jpg selfie.jpg --preset accurate --false-accept 1e-4"},
    CommandSpec{
        .name = "enroll",
        .command = enroll,
        .operands = "GALLERY INPUT...",
        .options = kEmbedding | kAttributeOption | kDrawOption | kNameOption | kBoxOption,
        .summary = "Add known people to a gallery, which is made if need be",
        .details =
            "A folder holds NAME/*.jpg or NAME.jpg, and a file is NAME.jpg, unless --name gives the name.\n"
            "A .vcf file is an address book, whose contacts are enrolled from their photos.\n"
            "Each picture's largest and most central face is stored. Enrolling it again changes nothing.",
        .examples = "  mien enroll family.db people/\n"
                    "  mien enroll family.db contacts.vcf\n"
                    "  mien enroll family.db --name 'Grace Hopper' portrait.jpg lecture.png"},
    CommandSpec{.name = "identify",
                .command = identify,
                .operands = "GALLERY INPUT...",
                .options = kDescribing | kThresholdOption | kFalseAcceptOption | kTopOption | kBoxOption,
                .summary = "Name the people of a gallery in pictures",
                .details = kInputs,
                .examples = "  mien identify family.db photos/ --draw named/\n"
                            "  mien identify family.db party.jpg --top 3 --json"},
    CommandSpec{
        .name = "index",
        .command = index,
        .operands = "GALLERY DIR...",
        .options = kEmbedding | kIndexOptions | kAttributeOption,
        .summary = "Store every face of a photo collection, and group them by person",
        .details =
            "Run it again after any change, or if it was interrupted: it does only what is left to do.\n"
            "The table counts photos; --json and --csv give each photo's faces.",
        .examples = "  mien index family.db ~/Pictures\n"
                    "  mien faces family.db --html people.html\n"
                    "  mien people family.db name 12 Ada"},
    CommandSpec{
        .name = "faces",
        .command = faces,
        .operands = "GALLERY [PHOTO|DIR...]",
        .options =
            kEmbedding | kNameOption | kThresholdOption | kTopOption | kFacesOptions | kAttributeOption,
        .summary = "Find faces and photos in a gallery, as a list, an album, a contact sheet or sidecars",
        .details = "A PHOTO or DIR is the same as --under. WHO is as for `mien people`.\n"
                   "With --export, --html or --write-xmp, a list comes only for --json, --csv or --paths.\n"
                   "No photo is ever modified.",
        .examples = "  mien faces family.db --html people.html\n"
                    "  mien faces family.db --with Ada --with Grace --since 2020 --export album/\n"
                    "  mien faces family.db --name Ada --csv\n"
                    "  mien faces family.db --like portrait.jpg --top 20\n"
                    "  mien faces family.db --write-xmp"},
    CommandSpec{
        .name = "people",
        .command = people,
        .operands = "GALLERY [ACTION ...]",
        .options = kPeopleOptions | kTopOption,
        .summary = "List a gallery's people and groups, or correct them",
        .details =
            "Actions:\n"
            "  name GROUP NAME          Give a group to the person of this name, who is added if need be\n"
            "  rename WHO NAME          Change a person's name\n"
            "  unname WHO               Take the name from a person, or from one of their groups\n"
            "  merge WHO WHO...         Make one of several, which keeps the last name among them\n"
            "  move FACE... WHO         Give faces to a person, who is added if need be, or to a group\n"
            "  detach FACE...           Take faces out of their group and person, for good\n"
            "  reject FACE...           Mark detections as no faces\n"
            "  add PHOTO X,Y,W,H [WHO]  Store a face that was missed\n"
            "  hide WHO, unhide WHO     Leave a stranger out of listings, or bring them back\n"
            "  suggest [WHO]            List likely merges and likely faces, the most alike first\n"
            "  dismiss WHO... WHO       Refuse a suggestion: none of the first is the last\n"
            "  undo                     Take back the last correction\n"
            "  forget WHO               Erase a person's name, embeddings and crops; there is no undo\n\n"
            "WHO is a name, or the number of a person or a group. Faces have numbers of their own:\n"
            "to be sure, write person:7, group:12, or face:345 for that face's person or group.\n"
            "Corrections outlast any later index.",
        .examples = "  mien people family.db\n"
                    "  mien people family.db name 12 'Ada Lovelace'\n"
                    "  mien people family.db merge 31 'Ada Lovelace'"},
    CommandSpec{
        .name = "reembed",
        .command = reembed,
        .operands = "GALLERY --preset NAME | --embedder NAME",
        .options = kDeviceOptions | kModelsOption | kPresetOption | kEmbedderOption,
        .summary = "Move a gallery to another preset or embedder, keeping its names and groups",
        .details =
            "The photos are not needed, since the gallery holds crops. If it fails, nothing has changed.",
        .examples = "  mien reembed family.db --preset accurate\n"
                    "  mien reembed family.db --embedder arcface.onnx"},
    CommandSpec{.name = "track",
                .command = track,
                .operands = "VIDEO...",
                .options = kEmbedding | kAttributeOption | kThresholdOption | kFalseAcceptOption |
                           kOutputOption | kGalleryOptions | kTrackOptions,
                .summary = "Follow and name everyone in a video",
                .details =
                    "A VIDEO is a file, a folder of frames, a camera such as /dev/video0, a stream's "
                    "address, or - for\n"
                    "standard input. The table tells who appears when; --json and --csv give every frame.\n"
                    "Several videos are tracked at once, and each row or line then begins with its file.",
                .examples = "  mien track talk.mp4 --gallery family.db --output named.mp4\n"
                            "  mien track /dev/video0 --window"},
    CommandSpec{.name = "watch",
                .command = watch,
                .operands = "GALLERY CAMERA...",
                .options = kEmbedding | kThresholdOption | kFalseAcceptOption | kWatchOptions,
                .summary = "Tell who arrives at cameras and who leaves, to scripts and Home Assistant",
                .details = "A CAMERA is [NAME=]ADDRESS: a stream, a device, or a file to play once.\n"
                           "Each event is a line of JSON: arrived, named, left, connected or lost.\n"
                           "A camera that fails is tried again for ever. Ctrl-C or SIGTERM ends the work.",
                .examples = "  mien watch family.db door=rtsp://door/stream --mqtt mqtt://broker\n"
                            "  mien watch family.db desk=/dev/video0 --snapshots visitors/"},
    CommandSpec{
        .name = "blur",
        .command = blur,
        .operands = "INPUT OUTPUT",
        .options = kEmbedding | kThresholdOption | kGalleryOptions | kBlurOptions | kSavePlanOption,
        .summary = "Cover the faces in a video or in photos",
        .details =
            "INPUT is a video, a photo or a folder. A folder holds photos if OUTPUT is a folder too, "
            "and otherwise\n"
            "frames. For a video, the moments that a person should check are listed, the riskiest first.\n"
            "Every face that is left clear on purpose is listed too.",
        .examples = "  mien blur street.mp4 safe.mp4 --gallery family.db --except Ada\n"
                    "  mien blur talk.mp4 safe.mp4 --except-photo speaker.jpg --save-plan plan.json\n"
                    "  mien blur photos/ shared/ --style pixelate"},
    CommandSpec{.name = "review",
                .command = review,
                .operands = "INPUT OUTPUT",
                .options = kEmbedding | kThresholdOption | kGalleryOptions | kBlurOptions | kListenOptions |
                           kReviewOptions,
                .summary = "Check and mend the covers of a video or of photos in the browser",
                .details = "It takes what `mien blur` takes, and prints the editor's address. Each edit is "
                           "saved to the plan\n"
                           "at once, so the same command later carries on. Export writes OUTPUT.\n"
                           "Once the plan exists, it decides who is covered and how.",
                .examples = "  mien review street.mp4 safe.mp4\n"
                            "  mien review photos/ shared/ --style pixelate"},
    CommandSpec{.name = "serve",
                .command = serve,
                .operands = "GALLERY [DIR...]",
                .options = kEmbedding | kAttributeOption | kListenOptions | kServeOptions,
                .summary = "Serve a gallery to browsers and programs, and keep its folders indexed",
                .details =
                    "It speaks its own API under /mien/v1, and those of CompreFace and DeepStack.\n"
                    "The key is $MIEN_API_KEY, or that of --key-file, or else a new one, which is printed.\n"
                    "The gallery is made if need be, by default with the accurate preset.",
                .examples = "  mien serve family.db ~/Pictures\n"
                            "  mien serve door.db --listen 0.0.0.0:8000 --key-file key.txt"},
    CommandSpec{
        .name = "train",
        .command = train,
        .operands = "eigenfaces|gabor|attribute DATA --output MODEL",
        .options = kEmbedding | kOutputOption | kTrainingOptions | kClassifierOptions,
        .summary = "Learn an embedder or a classifier from your own pictures",
        .details =
            "DATA is a folder of LABEL/*, or a CSV file of path,label. For cropped faces, give --detector "
            "none.\n"
            "eigenfaces and gabor learn to tell people apart; the other commands take MODEL as --embedder.\n"
            "attribute learns any labels; give MODEL to `mien classify`, or as --attribute.",
        .examples = "  mien train gabor people/ --detector haar --output gabor.safetensors\n"
                    "  mien train eigenfaces crops.csv --detector none --output eigenfaces.safetensors\n"
                    "  mien train attribute glasses/ --test more.csv --tune --output glasses.safetensors"},
    CommandSpec{
        .name = "evaluate",
        .command = evaluate,
        .operands = "DATA",
        .options = kEmbedding | kEvaluationOptions,
        .summary = "Measure accuracy on your own labelled pictures",
        .details =
            "DATA is a folder of NAME/*.jpg, or a CSV file of path,label. With --pairs it is the folder that "
            "holds\n"
            "their pictures, and the list has rows of `a b same`, or LFW's. The default preset is accurate.",
        .examples = "  mien evaluate people/ --html report.html\n"
                    "  mien evaluate lfw/ --pairs pairs.txt\n"
                    "  mien evaluate people.csv --by age --csv\n"
                    "  mien evaluate people/ --embedder arcface.onnx --save-thresholds arcface.json"},
    CommandSpec{.name = "classify",
                .command = classify,
                .operands = "MODEL INPUT...",
                .options = kDescribing,
                .summary = "Label faces with a model from `mien train attribute`",
                .details = kInputs,
                .examples = "  mien classify glasses.safetensors photos/ --csv"},
    CommandSpec{
        .name = "infer",
        .command = infer,
        .operands = "MODEL INPUT.npy --output DIR",
        .options = kDeviceOptions | kOutputOption,
        .summary = "Run an ONNX, TFLite or ESP-DL network on a NumPy array",
        .details = "The array's first axis is the batch. Each output is written to DIR/NAME.npy as float32.",
        .examples = "  mien infer MobileFaceNet.onnx crops.npy --output results/ --precision float32"},
    CommandSpec{.name = "models",
                .command = models,
                .options = kModelsOption | kPresetOption | kDownloadOption,
                .summary = "List the default models, or download them",
                .details =
                    "Without --models or MIEN_MODELS, a model is downloaded into your cache on first use.\n"
                    "--preset accurate adds the models of that preset, of --mesh and of --liveness.",
                .examples = "  mien models\n"
                            "  mien models --download --preset accurate --models models/"},
    CommandSpec{.name = "devices",
                .command = devices,
                .summary = "List the devices, and why any cannot be used",
                .details = "The names are those that --device takes.",
                .examples = "  mien devices"},
};

}  // namespace

std::span<const CommandSpec> command_specs() { return kCommands; }

void check_operand_count(std::size_t count, std::string_view operands, std::string_view usage) {
  const std::string_view required =
      operands.substr(0, operands.starts_with('[') ? 0 : std::min(operands.find(" --"), operands.find(" [")));
  const std::size_t minimum = required.empty() ? 0 : 1 + std::ranges::count(required, ' ');
  const bool allows_more = operands.find("...") != std::string_view::npos;
  if (count < minimum) fail("too few arguments. Usage: {}", usage);
  if (count > minimum + (operands.ends_with("[WHO]") ? 1 : 0) && !allows_more)
    fail("too many arguments. Usage: {}", usage);
}

std::string overview() {
  std::string text =
      "Find, name and follow the faces in photos and video.\n\nUsage: mien COMMAND [OPTIONS] "
      "...\n\nCommands:\n";
  for (const CommandSpec& spec : kCommands) text += fmt::format("  {:<10}{}\n", spec.name, spec.summary);
  return text +
         "\nExample:\n"
         "  mien enroll family.db people/\n"
         "  mien identify family.db photos/ --draw named/\n\n"
         "`mien COMMAND --help` lists a command's options, and `mien --version` prints the version.\n"
         "Exit status: 0 all done, 1 some inputs failed and the rest were done, 2 nothing could be done.\n";
}

}  // namespace mien::cli
