import type { Problem } from '../../definitions/problems.js';
import { type Corpus, at } from './corpus.js';

const LIST_ITEM = /^[ \t]*(\d+\.|[-*])[ \t]+\S/m;
const SEQUENCE =
  /\b(after that|append the|concurrency bound|for each unit|first seed|ordered gather|run every|seed the|then wait|under that bound|wait-all|wait until)\b/i;
const COMMAND = /\b(append|combine|execute each|for each|gather|run|seed|wait)\b/i;
const SHORT_CHARS = 80;
const PARAGRAPH_CHARS = 160;

export function* descriptionHygiene(corpus: Corpus): Iterable<Problem> {
  const advice = 'reads as a procedure; say what it gives, and leave how to the steps and techniques';
  for (const { activity } of [...corpus.activities, ...corpus.unlisted]) {
    if (isProcedure(activity.definition.description))
      yield at(activity.site, `the description of ${activity.id} ${advice}`);
    for (const { site, actions } of activity.allSteps)
      for (const { action, target = 'a set action', description } of actions)
        if (action === 'set' && isProcedure(description)) yield at(site, `the description of ${target} ${advice}`);
  }
}

/** The marks and lengths are workflow-server's, so that a description which passed there passes here. */
function isProcedure(description = ''): boolean {
  const text = description.trim();
  const isParagraph = text.length > PARAGRAPH_CHARS && text.split(/[.!?]\s+/).length >= 3;
  return (
    LIST_ITEM.test(text) || (text.length > SHORT_CHARS && SEQUENCE.test(text)) || (isParagraph && COMMAND.test(text))
  );
}

/** A new worker is sent the whole activity, and would stop to ask before it had done any of it. */
export function* checkpointEntry({ activities }: Corpus): Iterable<Problem> {
  for (const { activity } of activities) {
    const [first] = activity.steps;
    if (first?.kind === 'checkpoint')
      yield at(
        first.site,
        `${activity.id} opens with checkpoint ${first.id}; ask at the end of the activity before it`,
      );
  }
}
