import { DomainError, sha256Url } from '@farhand/protocol';
import { type Bag, lookUp } from '../conditions/expression.js';
import { fillText, fillValue } from '../conditions/templates.js';
import type { LoopStep } from '../definitions/model.js';
import type { CheckpointBody } from '../format/activity.schema.js';
import type { Answer, OpenCheckpoint } from '../runs/run-state.js';
import type { Turn } from './turn.js';
import { setVariables } from './variables.js';

export function ask(
  turn: Turn,
  id: string,
  body: CheckpointBody & { loops?: LoopStep[] },
  gate?: boolean,
): OpenCheckpoint {
  const { bag, state } = turn;
  const forPerson = body.answeredBy === 'person';
  state.waiting = {
    ...{ id, forPerson, gate, blocking: body.blocking, askedAt: turn.now },
    about: elementsOf(turn, id, body.loops),
    message: fillText(body.message, bag),
    options: body.options.map((option) => ({
      ...option,
      label: fillText(option.label, bag),
      description: option.description && fillText(option.description, bag),
    })),
    defaultOption: body.defaultOption,
    autoAdvanceMs: forPerson ? undefined : body.autoAdvanceMs,
    source: forPerson ? turn.source : undefined,
  };
  turn.record('checkpoint_asked', { checkpoint: id });
  return state.waiting;
}

/** Only where the server walks the loops does it know their elements. Elsewhere each pass counts as another. */
function elementsOf({ run, bag }: Turn, passId: string, loops: LoopStep[] = []): string | undefined {
  const names = loops.filter(({ loopType }) => loopType === 'forEach').map(({ variable }) => variable ?? '');
  if (names.length === 0) return undefined;
  if (!run.stepped || names.includes('')) return passId;
  return sha256Url(JSON.stringify(names.map((name) => lookUp(bag, `${name}.id`) ?? lookUp(bag, name))), 16);
}

export function openCheckpoint({ state }: Turn): OpenCheckpoint {
  if (state.waiting) return state.waiting;
  throw new DomainError(
    'no_open_checkpoint',
    'There is no active checkpoint on this session.',
    'It may have been answered: go on.',
  );
}

export function requireNoCheckpoint({ state: { waiting }, circumstances }: Turn): void {
  if (waiting) throw stillOpen(waiting, circumstances.howToAsk);
}

export function stillOpen({ id, forPerson }: OpenCheckpoint, howToAsk = ''): DomainError {
  const next = forPerson ? howToAsk : 'Answer it with respond_checkpoint first.';
  return new DomainError('checkpoint_open', `The checkpoint is still active: ${id}.`, next);
}

/** The open checkpoint, unless it is a person's. No setting lifts that. */
export function checkpointForAgent(turn: Turn): OpenCheckpoint {
  const waiting = openCheckpoint(turn);
  if (!waiting.forPerson) return waiting;
  throw new DomainError(
    'person_required',
    `Only a person may answer ${waiting.id}.`,
    turn.circumstances.howToAsk ?? '',
  );
}

/** With no option, the checkpoint is dismissed. */
export function answer(turn: Turn, optionId: string | undefined, person?: string): Answer {
  const { state } = turn;
  const { id, about, options, source } = person === undefined ? checkpointForAgent(turn) : openCheckpoint(turn);
  const option = options.find((candidate) => candidate.id === optionId);
  if (optionId !== undefined && !option) {
    const next = `The options are ${options.map((candidate) => candidate.id).join(', ')}.`;
    throw new DomainError('invalid_arguments', `Invalid option ${JSON.stringify(optionId)}.`, next);
  }
  const assigned = option?.effect?.setVariable && filled(turn, option.effect.setVariable);
  const effect = option?.effect && { ...option.effect, setVariable: assigned };
  const replaced = Object.keys(assigned ?? {}).map((path) => [path, lookUp(state.variables, path)] as const);
  const before = source === undefined ? undefined : { variables: Object.fromEntries(replaced), skipped: state.skipped };
  const given: Answer = { checkpoint: id, about, option: optionId, effect, person, source, before };
  if (state.visit) state.visit.answers = [...state.visit.answers.filter(({ checkpoint }) => checkpoint !== id), given];
  state.waiting = undefined;
  state.skipped = [...new Set([...state.skipped, ...(effect?.skipActivities ?? [])])];
  turn.record('checkpoint_answered', { checkpoint: id, option: optionId, person });
  setVariables(turn, assigned ?? {});
  return given;
}

function filled(turn: Turn, assignments: Bag): Bag {
  const entries = Object.entries(assignments).flatMap(([name, template]) => {
    const value = fillValue(template, turn.bag);
    if (value !== undefined) return [[name, value] as const];
    turn.warnings.push(
      `${name} was not set, since the server lacks the inputs of ${String(template)}. Report it in variables_changed.`,
    );
    return [];
  });
  return Object.fromEntries(entries);
}
