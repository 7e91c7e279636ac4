// Plays a video from a scene. Where the browser lacks the file's format, the server converts that scene.

import { apiUrl, request } from "../kit/api.js";
import { h } from "../kit/dom.js";
import { sentence } from "../kit/format.js";

/**
 * @param {import("./model.js").Photo} photo
 * @param {AbortSignal} signal
 */
export function createPlayer(photo, signal) {
  const poster = apiUrl(`photos/${photo.photo}/preview`);
  const video = h("video", { controls: true, playsinline: true, poster, preload: "metadata" });
  const status = h("p", { class: "stage-note", role: "status" });
  let needsClips = false;
  /** @type {import("./model.js").Face | undefined} */
  let scene;
  let converting = new AbortController();

  function release() {
    converting.abort();
    if (video.src.startsWith("blob:")) URL.revokeObjectURL(video.src);
    video.removeAttribute("src");
    video.load();
  }

  /** A browser may refuse to start by itself, and then shows its button. */
  const start = () => video.play().catch(() => {});

  async function playClip() {
    release();
    needsClips = true;
    const face = scene ?? photo.faces[0];
    if (!face) return status.textContent = "This browser cannot play the video. Download it to watch it.";
    const { signal } = converting = new AbortController();
    const format = video.canPlayType('video/mp4; codecs="avc1.640028, mp4a.40.2"') ? "mp4" : "webm";
    status.textContent = "Converting the scene for this browser…";
    try {
      const response = await request(apiUrl(`faces/${face.id}/clip`, { format }), { signal });
      video.src = URL.createObjectURL(await response.blob());
      status.textContent = "";
      if (scene) start();
    } catch (error) {
      if (!signal.aborted) status.textContent = `The scene cannot be played. ${sentence(error)}`;
    }
  }

  video.onerror = () => needsClips ? status.textContent = "This browser cannot play the scene." : playClip();
  // A browser that knows only the sound's codec reports no error.
  video.onloadedmetadata = () => video.videoWidth === 0 && !needsClips && playClip();
  video.src = apiUrl(`photos/${photo.photo}/file`);
  signal.addEventListener("abort", release);

  return {
    element: h("div", { class: "player" }, video, status),
    /** @param {import("./model.js").Face} face */
    play(face) {
      scene = face;
      if (needsClips) return void playClip();
      video.currentTime = face.start ?? 0;
      start();
    },
  };
}
