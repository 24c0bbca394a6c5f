/** What the promise gives, or `undefined` if that takes longer. */
export async function within<Value>(ms: number, promise: Promise<Value>): Promise<Value | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), ms)));
  try {
    return await Promise.race([promise, late]);
  } finally {
    clearTimeout(timer);
  }
}

/** The promise's outcome, unless the signal fires first. The work behind it goes on. */
export function untilAborted<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** A signal that fires after a time, or with another. */
export function deadline(ms: number, other?: AbortSignal): AbortSignal {
  // Node 20 can collect an `AbortSignal.timeout` that only `AbortSignal.any` refers to, which then never fires.
  const timer = new AbortController();
  setTimeout(() => timer.abort(), ms).unref();
  return other ? AbortSignal.any([timer.signal, other]) : timer.signal;
}
