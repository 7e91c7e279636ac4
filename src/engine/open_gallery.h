#pragma once

#include "engine/pipeline.h"
#include "gallery/index.h"
#include "mien/gallery.h"

namespace mien::engine {

/// A gallery's people as they were at one time. Threads may share it.
class Namer {
 public:
  Namer(std::shared_ptr<const gallery::Contents> contents, const describe::Matching& matching)
      : contents_(std::move(contents)), matching_(matching) {}

  const gallery::Contents& contents() const { return *contents_; }

  /// Names the faces of some pictures, by their embeddings.
  void name(const Backend& backend, compute::Workspace& workspace, std::span<const std::span<Face>> pictures,
            const IdentifyOptions& options);

 private:
  const gallery::Index& index_on(const Backend& backend, compute::Queue& queue);

  std::shared_ptr<const gallery::Contents> contents_;
  describe::Matching matching_;
  std::mutex mutex_;
  std::map<const Backend*, gallery::Index> indexes_;
};

/// A gallery's file, and a pipeline with the models that it was built with.
class OpenGallery {
 public:
  OpenGallery(const std::filesystem::path& path, gallery::Store::Mode mode, const EngineOptions& options);

  Pipeline& pipeline() { return pipeline_; }
  /// With the people that the file now holds.
  std::shared_ptr<Namer> namer();
  std::vector<gallery::StoredFace> add(std::span<const gallery::NewFace> faces);
  bool has_contacts();

 private:
  std::filesystem::path path_;
  std::mutex mutex_;
  gallery::Store store_;
  Pipeline pipeline_;
  std::shared_ptr<Namer> namer_;
};

void check_options(const IdentifyOptions& options);

}  // namespace mien::engine
