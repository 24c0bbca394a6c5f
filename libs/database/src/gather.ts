import DataLoader from 'dataloader';

/** It bounds a statement's size, and the locks of a transaction. */
const MOST_AT_ONCE = 100;

/**
 * Makes one statement serve many callers. `serve` gets what was asked in one turn of the event loop, or within
 * `windowMs` of the first question, and answers in the same order.
 */
export function gather<Question, Answer>(
  serve: (questions: readonly Question[]) => Promise<Answer[]>,
  windowMs = 0,
): (question: Question) => Promise<Answer> {
  const loader = new DataLoader(serve, {
    cache: false,
    maxBatchSize: MOST_AT_ONCE,
    batchScheduleFn: (start) => (windowMs > 0 ? setTimeout(start, windowMs) : setImmediate(start)),
  });
  return (question) => loader.load(question);
}
