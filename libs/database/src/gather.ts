import DataLoader from 'dataloader';

/** It bounds a statement's size, and the locks of a transaction. */
const MOST_AT_ONCE = 100;
/** A slow statement, or a distant database, must not hold up the next for longer. */
const WAIT_FOR_LAST_MS = 3;

/**
 * Makes one statement serve many callers. `serve` gets what was asked within `windowMs` of the first question, and
 * answers in the same order. With no window, it gets what was asked in one turn of the event loop, or while the last
 * statement ran, so batches grow with the load and a lone caller never waits.
 */
export function gather<Question, Answer>(
  serve: (questions: readonly Question[]) => Promise<Answer[]>,
  windowMs = 0,
): (question: Question) => Promise<Answer> {
  let last: Promise<unknown> = Promise.resolve();
  const afterLast = (start: () => void): void => {
    let timer: NodeJS.Timeout;
    const overdue = new Promise((resolve) => (timer = setTimeout(resolve, WAIT_FOR_LAST_MS)));
    void Promise.race([last, overdue]).then(() => {
      clearTimeout(timer);
      setImmediate(start);
    });
  };
  const serveBatch = (questions: readonly Question[]): Promise<Answer[]> => {
    const answers = serve(questions);
    last = answers.catch(() => undefined);
    return answers;
  };
  const loader = new DataLoader(serveBatch, {
    cache: false,
    maxBatchSize: MOST_AT_ONCE,
    batchScheduleFn: (start) => (windowMs > 0 ? setTimeout(start, windowMs) : afterLast(start)),
  });
  return (question) => loader.load(question);
}
