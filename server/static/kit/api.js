// Calls the server's HTTP API.

import { askForKey } from "./login.js";
import { sleep } from "./timing.js";

/** @typedef {Record<string, string | number | boolean | null | undefined | (string | number)[]>} Query */

export class ApiError extends Error {
  /**
   * @param {number} status 0 if the server was not reached.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Empty values are left out, and an array repeats its name.
 * @param {Query} query
 */
export function queryString(query) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value ?? "") === "" ? [] : [[name, `${value}`]])
  );
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}`.replaceAll("+", "%20") : "";
}

/**
 * @param {string} path
 * @param {Query} query
 */
export function apiUrl(path, query = {}) {
  return `/mien/v1/${path}${queryString(query)}`;
}

/**
 * Asks for the key if the server wants it, and waits a little for a server that is busy or starting.
 * @param {string} url
 * @param {RequestInit} options
 */
export async function request(url, options = {}) {
  const MOST_TRIES = 8;
  for (let tries = 1;; ++tries) {
    const response = await fetch(url, options).catch(() => {
      options.signal?.throwIfAborted();
      throw new ApiError(0, "mien is not answering. Check that it is still running.");
    });
    if (response.ok) return response;
    const { error = response.statusText } = await response.json().catch(() => ({}));
    if (response.status === 401) await askForKey();
    else if ([429, 503].includes(response.status) && tries < MOST_TRIES) await sleep(250 * tries);
    else throw new ApiError(response.status, error);
  }
}

/**
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} [signal]
 */
export async function get(path, query = {}, signal) {
  return (await request(apiUrl(path, query), { signal })).json();
}

/**
 * @param {string} path
 * @param {Blob | object} [body] A file, or what to send as JSON.
 * @param {Query} query
 */
export async function post(path, body, query = {}) {
  const isFile = body instanceof Blob;
  const response = await request(apiUrl(path, query), {
    method: "POST",
    headers: body && { "content-type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  });
  return response.json();
}
