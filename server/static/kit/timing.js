// Waiting, and running a job no more often than needed.

/**
 * @param {number} milliseconds
 * @returns {Promise<void>}
 */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Each call of the result waits for a run of the job that starts after that call. Runs never overlap, and
 * all the calls that are waiting share one.
 * @param {() => Promise<unknown>} job
 * @param {number} delay Milliseconds before each run.
 * @returns {() => Promise<unknown>}
 */
export function coalesced(job, delay = 0) {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  let isWaiting = false;
  const run = async () => {
    if (delay > 0) await sleep(delay);
    isWaiting = false;
    return job();
  };
  return () => {
    if (!isWaiting) last = last.then(run, run);
    isWaiting = true;
    return last;
  };
}
