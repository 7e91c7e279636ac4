// Follows the server's events.

import { apiUrl, get } from "./api.js";
import { sleep } from "./timing.js";

/**
 * A browser allows six connections to a server among all its tabs, so a hidden tab gives this one up. The
 * server repeats the latest of each event on connecting.
 * @param {Record<string, (data: any) => unknown>} listeners By the event's name.
 * @param {(isConnected: boolean) => void} onConnection
 * @param {string} probe The path of a cheap request that needs the key.
 */
export function followEvents(listeners, onConnection, probe = "indexing") {
  const RETRY_MS = 1500;
  /** @type {EventSource | undefined} */
  let source;
  const connect = () => {
    source?.close();
    if (document.hidden) return;
    source = new EventSource(apiUrl("events"));
    for (const [name, listener] of Object.entries(listeners)) {
      source.addEventListener(name, (event) => listener(JSON.parse(event.data)));
    }
    source.onopen = () => onConnection(true);
    source.onerror = async () => {
      source?.close();
      // An ordinary request tells why, and asks for the key if the server has restarted.
      await get(probe).catch(() => onConnection(false));
      await sleep(RETRY_MS);
      connect();
    };
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}
