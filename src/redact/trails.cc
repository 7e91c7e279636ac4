#include "redact/trails.h"

#include "redact/boxes.h"

namespace mien::redact {
namespace {

constexpr int kFramesForVelocity = 3;
constexpr float kGrowthInAFrame = 0.02F;  // Of a guess, on each side, in heights of the face.

Box transformed(const Box& box, const Transform& shift_and_zoom) {
  const Point corner = shift_and_zoom({box.x, box.y});
  return {corner.x, corner.y, box.width * shift_and_zoom.xx, box.height * shift_and_zoom.yy};
}

Point velocity_between(const Box& from, const Box& to, std::int64_t frames) {
  return {(centre(to).x - centre(from).x) / static_cast<float>(frames),
          (centre(to).y - centre(from).y) / static_cast<float>(frames)};
}

float length_of(Point vector) { return std::hypot(vector.x, vector.y); }

}  // namespace

void Trails::add(const FrameBoxes& frame) {
  constexpr float kMostZoom = 1000;  // A drive that never ends would otherwise overflow.
  const std::int64_t now = first_frame_ + std::ssize(views_);
  View next =
      views_.empty() ? View() : View{views_.back().scene, frame.motion.after(views_.back().frame_from_scene)};
  if (frame.cut) next = {next.scene + 1};
  views_.push_back(next);
  if (const float zoom = next.frame_from_scene.xx; zoom > kMostZoom || zoom < 1 / kMostZoom) {
    for (auto& [track, trail] : trails_) {
      for (Node& node : trail.nodes) {
        if (view(node.frame).scene == next.scene) node.box = transformed(node.box, next.frame_from_scene);
      }
    }
    for (View& each : views_) {
      if (each.scene == next.scene)
        each.frame_from_scene = each.frame_from_scene.after(next.frame_from_scene.inverse());
    }
  }

  std::vector<Node*> added;
  for (const TrackBox& seen : frame.faces) {
    if (seen.score == 0) continue;
    evidence_.try_emplace(seen.track, options_.sure_score).first->second.add(seen);
    const Box box = transformed(uncut(seen.box, options_.frame), view(now).frame_from_scene.inverse());
    added.push_back(&trails_[seen.track].nodes.emplace_back(Node{{seen.track, now, box, seen.score}}));
  }
  for (Node* node : added) link_to_own_track(*node);
  for (Node* node : added) {
    if (!node->before) link_to_other_track(*node);
  }
}

void Trails::forget_before(std::int64_t frame) {
  for (; first_frame_ < frame - options_.longest_gap() - 2 * kFramesForVelocity; ++first_frame_)
    views_.pop_front();
  for (auto& [track, trail] : trails_) {
    while (!trail.nodes.empty() && trail.nodes.front().frame < first_frame_) trail.nodes.pop_front();
  }
  std::erase_if(trails_, [](const auto& entry) { return entry.second.nodes.empty(); });
}

std::vector<int> Trails::tracks() const {
  std::vector<int> tracks;
  for (const auto& [track, trail] : trails_) tracks.push_back(track);
  return tracks;
}

Verdict Trails::verdict(int track) const {
  const Verdict own = evidence_.at(track).verdict();
  const auto trail = trails_.find(track);
  if (own == Verdict::kFace || trail == trails_.end()) return own;
  const auto is_face = [&](int other) {
    return other != 0 && evidence_.at(other).verdict() == Verdict::kFace;
  };
  const int neighbors =
      (is_face(trail->second.predecessor) ? 1 : 0) + (is_face(trail->second.successor) ? 1 : 0);
  if (neighbors == 0) return own;
  return neighbors == 2 || own == Verdict::kDoubtful ? Verdict::kFace : Verdict::kDoubtful;
}

std::optional<Guess> Trails::guess(int track, std::int64_t frame, int reach) const {
  const auto [before, after] = around(track, frame);
  const auto is_bridged = [&](const Node* from, const Node* to) {
    if (from == nullptr || to == nullptr) return false;
    const Verdict lesser = std::min(verdict(from->track), verdict(to->track));
    return lesser == Verdict::kFace ||
           (lesser == Verdict::kDoubtful && to->frame - from->frame <= options_.reach);
  };
  if (const Node* next = before != nullptr && before->after ? find(*before->after) : nullptr;
      is_bridged(before, next)) {
    if (next->frame > frame) return bridge(*before, *next, frame);
  } else if (before != nullptr && frame - before->frame <= reach &&
             (after == nullptr || frame - before->frame <= after->frame - frame)) {
    return extend(*before, frame);
  }
  if (after == nullptr || after->frame - frame > reach) return std::nullopt;
  // The track that leads up to it covers these frames.
  if (after->before && is_bridged(find(*after->before), after)) return std::nullopt;
  return extend(*after, frame);
}

Point Trails::velocity_on_screen(int track, std::int64_t frame) const {
  const Node* now = find({track, frame});
  Point fastest;
  for (const std::optional<Link>& link : {now->before, now->after}) {
    const Node* other = link ? find(*link) : nullptr;
    if (other == nullptr) continue;
    const Point velocity = velocity_between(on_screen(now->box, frame), on_screen(other->box, other->frame),
                                            other->frame - frame);
    if (length_of(velocity) > length_of(fastest)) fastest = velocity;
  }
  return fastest;
}

std::optional<float> Trails::loose_end(int track, std::int64_t frame, int distance) const {
  const auto [before, after] = around(track, frame);
  const bool has_ended = before != nullptr && before->frame == frame - distance;
  if (!has_ended && (after == nullptr || after->frame != frame + distance)) return std::nullopt;
  if (guess(track, frame, distance - 1)) return std::nullopt;
  const Node* node = has_ended ? before : after;
  if (const std::optional<Link>& link = has_ended ? node->after : node->before;
      link && verdict(link->track) == Verdict::kFace)
    return std::nullopt;
  float sum = 0;
  for (int i = 0; i < kFramesForVelocity; ++i) {
    const Node* near = find({track, node->frame + (has_ended ? -i : i)});
    sum += near != nullptr ? near->score : 0;
  }
  return sum / kFramesForVelocity;
}

Box Trails::on_screen(const Box& box, std::int64_t frame) const {
  return transformed(box, view(frame).frame_from_scene);
}

const Trails::Node* Trails::find(const Link& link) const {
  const auto trail = trails_.find(link.track);
  if (trail == trails_.end()) return nullptr;
  const std::deque<Node>& nodes = trail->second.nodes;
  const auto node = std::ranges::lower_bound(nodes, link.frame, {}, &Node::frame);
  return node != nodes.end() && node->frame == link.frame ? &*node : nullptr;
}

std::pair<const Trails::Node*, const Trails::Node*> Trails::around(int track, std::int64_t frame) const {
  const std::deque<Node>& nodes = trails_.at(track).nodes;
  const auto later = std::ranges::upper_bound(nodes, frame, {}, &Node::frame);
  const auto in_scene = [&](const Node& node) {
    return view(node.frame).scene == view(frame).scene ? &node : nullptr;
  };
  return {later == nodes.begin() ? nullptr : in_scene(*std::prev(later)),
          later == nodes.end() ? nullptr : in_scene(*later)};
}

Point Trails::velocity(const Node& node, int direction) const {
  const Node* other = &node;
  while (std::abs(other->frame - node.frame) < kFramesForVelocity) {
    const std::optional<Link>& link = direction < 0 ? other->before : other->after;
    const Node* next = link ? find(*link) : nullptr;
    if (next == nullptr || std::abs(next->frame - node.frame) > 2 * kFramesForVelocity) break;
    other = next;
  }
  return other == &node ? Point() : velocity_between(node.box, other->box, other->frame - node.frame);
}

bool Trails::is_leaving(const Node& node) const {
  const std::int64_t soon = std::min(node.frame + options_.reach, first_frame_ + std::ssize(views_) - 1);
  const Box then = shifted(node.box, velocity(node, -1), static_cast<float>(soon - node.frame));
  return share_within(on_screen(then, soon), box_of(options_.frame)) < 0.3F;
}

float Trails::stretch(const Node& from, const Sighting& to) const {
  constexpr float kLeastRoom = 0.8F;  // These three are in sizes of the face.
  constexpr float kRoomInAFrame = 0.08F;
  constexpr float kMostRoom = 2.5F;
  constexpr float kMostGrowth = 2;
  const std::int64_t gap = to.frame - from.frame;
  if (gap < 1 || gap > options_.longest_gap() || view(from.frame).scene != view(to.frame).scene)
    return INFINITY;
  const auto [smaller, larger] = std::minmax({longer_side(from.box), longer_side(to.box)});
  const bool is_own = from.track == to.track;
  if (!is_own && (larger > kMostGrowth * smaller || (gap > options_.reach && is_leaving(from))))
    return INFINITY;
  // It may have stopped, or gone on at any speed up to its last.
  const Point speed = velocity(from, -1);
  const Point mean = velocity_between(from.box, to.box, gap);
  const float along = std::clamp(
      (mean.x * speed.x + mean.y * speed.y) / (length_of(speed) * length_of(speed) + 1e-9F), 0.F, 1.2F);
  const float miss =
      static_cast<float>(gap) * length_of({mean.x - along * speed.x, mean.y - along * speed.y});
  const float room = std::min(kLeastRoom + kRoomInAFrame * static_cast<float>(gap), kMostRoom);
  return miss / (larger * room * (is_own ? 2.F : 1.F));
}

void Trails::link_to_own_track(Node& node) {
  std::deque<Node>& nodes = trails_.at(node.track).nodes;
  if (nodes.size() < 2) return;
  Node& last = nodes[nodes.size() - 2];
  if (stretch(last, node) > 1) return;
  if (last.after) {
    // It was taken to go on as another track. If that has ended, it was a piece in between.
    Node& piece = trails_.at(last.after->track).nodes.back();
    if (!piece.after && stretch(piece, node) <= 1) return;
    const_cast<Node*>(find(*last.after))->before.reset();
  }
  last.after = {node.track, node.frame};
  node.before = {last.track, last.frame};
}

void Trails::link_to_other_track(Node& node) {
  Node* best = nullptr;
  float least = INFINITY;
  for (auto& [track, trail] : trails_) {
    Node& last = trail.nodes.back();
    const float distance = last.after ? INFINITY : stretch(last, node);
    // A recent end is likelier than an old one.
    const float cost =
        distance + static_cast<float>(node.frame - last.frame) / static_cast<float>(options_.longest_gap());
    if (distance <= 1 && cost < least) std::tie(least, best) = std::pair(cost, &last);
  }
  if (best == nullptr) return;
  best->after = {node.track, node.frame};
  node.before = {best->track, best->frame};
  if (node.frame - best->frame > options_.reach) return;
  trails_.at(best->track).successor = node.track;
  trails_.at(node.track).predecessor = best->track;
}

/// From the straight path to a curved one, which leaves and arrives at the face's speeds.
Guess Trails::bridge(const Node& from, const Node& to, std::int64_t frame) const {
  constexpr float kMostGrowth = 0.3F;
  const auto since = static_cast<float>(frame - from.frame);
  const auto until = static_cast<float>(to.frame - frame);
  const float share = since / (since + until);
  const Box straight = blend(from.box, to.box, share);
  const Point mean = velocity_between(from.box, to.box, to.frame - from.frame);
  const Point leaving = velocity(from, -1);
  const Point arriving = velocity(to, 1);
  // A speed says little about where a face is much later.
  const float trust = std::min(2 * static_cast<float>(options_.reach) / (since + until), 1.F);
  Box curved =
      shifted(straight, {leaving.x - mean.x, leaving.y - mean.y}, trust * since * (1 - share) * (1 - share));
  curved = shifted(curved, {mean.x - arriving.x, mean.y - arriving.y}, trust * until * share * share);
  const float growth = std::min(kGrowthInAFrame * std::min(since, until), kMostGrowth) * straight.height;
  const float spread = std::min(since, until) * (kGrowthInAFrame + length_of(mean) / straight.height / 2);
  return {on_screen(grown(hull(straight, curved), growth, growth), frame), on_screen(straight, frame), true,
          spread};
}

/// From where the face would be if it slowed down, to where it would be if it did not.
std::optional<Guess> Trails::extend(const Node& node, std::int64_t frame) const {
  const auto frames = static_cast<float>(frame - node.frame);
  const Point speed = velocity(node, frames > 0 ? -1 : 1);
  // One that was lost because the picture's edge cut it off has no other reason to have changed its course.
  const float cut = ramp(share_within(on_screen(node.box, node.frame), box_of(options_.frame)), 0.95F, 0.75F);
  const float growth = std::lerp(1.F, 0.4F, cut) * kGrowthInAFrame * std::abs(frames) * node.box.height;
  const Box path = hull(shifted(node.box, speed, std::lerp(0.5F, 0.7F, cut) * frames),
                        shifted(node.box, speed, 1.1F * frames));
  const Box likely = on_screen(shifted(node.box, speed, 0.8F * frames), frame);
  if (overlap_area(grown(likely, likely.width / 4, likely.height / 4), box_of(options_.frame)) <= 0)
    return std::nullopt;
  return Guess{on_screen(grown(path, growth, growth), frame), likely};
}

}  // namespace mien::redact
