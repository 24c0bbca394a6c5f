import { DomainError } from '@farhand/protocol';
import { type Bag, holds, lookUp, rootOf } from '../conditions/expression.js';
import { type CheckpointStep, type LoopStep, type Step, TERMINAL, baseId, targetsOf } from '../definitions/model.js';
import type { Frame } from '../runs/run-state.js';
import { ask } from './checkpoints.js';
import { proofsOf } from './gates.js';
import { enter, illegalMove, legalNow } from './moving.js';
import { requireProofs } from './obligations.js';
import type { Turn } from './turn.js';
import { assignmentsOf, reportVariables, requireOutputs, setVariables } from './variables.js';
import { withdrawIfOutdated } from './withdrawal.js';

// Here the server walks the steps and the agent does only those that it is handed, so every gate's inputs are known.

const MAX_MOVES = 5000;

/** The steps that can be done now, or else the activities to choose from. Neither, at a checkpoint or at the end. */
interface Due {
  steps?: Step[];
  choices?: string[];
}

interface Cursor {
  frame: Frame;
  loop?: LoopStep;
  /** What is left of the innermost list. */
  ahead: Step[];
}

/** Takes the report of exactly the steps that were handed out. */
export function finishSteps(turn: Turn, done: string[], variables: Bag = {}): void {
  const { visit } = turn.current;
  const { frame, ahead } = cursorOf(turn);
  const { handed } = visit;
  if (new Set(done).size !== handed.length || !handed.every((id) => done.includes(id))) {
    const cause = `The steps due are ${handed.join(', ') || 'none'}, not ${done.join(', ') || 'none'}.`;
    const next = 'Report exactly those once they are done. A call with no arguments shows them again.';
    turn.object(new DomainError('step_out_of_order', cause, next, { details: { steps_due: handed } }));
  }
  const steps = ahead.filter(({ id }) => handed.includes(id));
  const reported = (isWanted: (name: string) => boolean): Bag =>
    Object.fromEntries(Object.entries(variables).filter(([path]) => isWanted(rootOf(path))));
  // A value takes effect at the step that gives it: after what earlier steps set, and before later ones read it.
  reportVariables(
    turn,
    reported((name) => !steps.some((step) => givesValueOf(step, name))),
  );
  for (const step of steps) {
    reportVariables(
      turn,
      reported((name) => givesValueOf(step, name)),
    );
    setVariables(turn, assignmentsOf(step, turn.bag));
    requireOutputs(turn, step);
    requireProofs(turn, proofsOf(step));
    frame.after = step.id;
  }
  visit.handed = [];
  turn.record('steps_done', { steps: handed });
}

function givesValueOf({ writes, actions }: Step, name: string): boolean {
  const isFixed = actions.some(
    ({ action, target, value }) => action === 'set' && target === name && value !== undefined,
  );
  return writes.includes(name) && !isFixed;
}

/** Goes on until the run needs the agent or a person. `choice` is for the first way out that leaves one. */
export function advance(turn: Turn, choice?: string): Due {
  const { state } = turn;
  for (let moves = 0; moves < MAX_MOVES; moves++) {
    if (state.ended || state.waiting) return {};
    const cursor = state.visit && cursorOf(turn);
    const step = cursor?.ahead[0];
    if (cursor && step) {
      const isHanded = state.visit?.handed.includes(step.id);
      if (step.kind === 'checkpoint') passCheckpoint(turn, step, cursor.frame);
      else if (!isHanded && !holds(step.gate, turn.bag)) cursor.frame.after = step.id;
      else if (step.kind === 'loop') beginPass(turn, step, 1);
      else return { steps: batchOf(cursor.ahead) };
    } else if (cursor?.loop) {
      turn.current.visit.frames.pop();
      beginPass(turn, cursor.loop, cursor.frame.pass + 1);
    } else {
      const legal = legalNow(turn);
      if (legal.length > 1 && choice === undefined) return { choices: legal };
      leave(turn, legal, legal.length > 1 ? choice : legal[0]);
      if (legal.length > 1) choice = undefined;
    }
  }
  throw new DomainError(
    'workflow_invalid',
    `${turn.run.workflowId} goes round without coming to a step.`,
    'Correct its loops or transitions.',
  );
}

function leave(turn: Turn, legal: string[], target: string | undefined): void {
  if (target === undefined || !legal.includes(target)) turn.object(illegalMove(turn, target, legal));
  enter(turn, target ?? targetsOf(turn.current.activity)[0] ?? TERMINAL);
}

/** A gate may read what the steps before it produce, and a proof is judged at once, so either ends a batch. */
function batchOf(ahead: Step[]): Step[] {
  const end = ahead.findIndex((step, at) => {
    const before = ahead[at - 1];
    return (
      before &&
      (step.gate !== undefined || step.kind === 'loop' || step.kind === 'checkpoint' || proofsOf(before).length > 0)
    );
  });
  return end < 0 ? ahead : ahead.slice(0, end);
}

function passCheckpoint(turn: Turn, step: CheckpointStep, frame: Frame): void {
  const { activity, visit } = turn.current;
  const passes = visit.frames.slice(1).map(({ pass }) => pass);
  const id = passes.length > 0 ? `${baseId(step.key)}#${passes.join('.')}` : step.id;
  const earlier = visit.answers.find(({ checkpoint }) => checkpoint === id);
  const given = earlier && !withdrawIfOutdated(turn, earlier) ? earlier : undefined;
  // An answer may have closed the gate of its own checkpoint.
  if (!given && holds(step.gate, turn.bag)) ask(turn, id, step, true);
  else if (given?.effect?.transitionTo) visit.frames = [{ pass: 1, after: activity.steps.at(-1)?.id }];
  else frame.after = step.id;
}

function beginPass(turn: Turn, loop: LoopStep, pass: number): void {
  const { bag } = turn;
  const items = loop.over === undefined ? [] : (lookUp(bag, loop.over) ?? []);
  if (!Array.isArray(items))
    throw new DomainError(
      'invalid_arguments',
      `Loop ${loop.id} goes over ${loop.over ?? ''}, which is not a list.`,
      'Report it as one.',
    );
  const isBroken = pass > 1 && loop.breaks !== undefined && holds(loop.breaks, bag);
  const wantsMore =
    !isBroken && (loop.loopType === 'forEach' ? pass <= items.length : pass === 1 || holds(loop.continues, bag));
  const isWithinBound = pass <= (loop.maxIterations ?? Infinity);
  if (wantsMore && !isWithinBound)
    turn.warnings.push(`Loop ${loop.id} ended at its bound of ${pass - 1} passes. Tell the user.`);
  if (!wantsMore || !isWithinBound) {
    cursorOf(turn).frame.after = loop.id;
    return;
  }
  turn.current.visit.frames.push({ loop: loop.id, pass });
  if (loop.loopType === 'forEach' && loop.variable) setVariables(turn, { [loop.variable]: items[pass - 1] as unknown });
}

/** Frames name steps by id, so an edited definition moves nothing. A list whose step is gone starts again. */
function cursorOf(turn: Turn): Cursor {
  const { activity, visit } = turn.current;
  let cursor: Cursor = { frame: { pass: 1 }, ahead: activity.steps };
  for (const [depth, frame] of visit.frames.entries()) {
    const loop = cursor.ahead.find((step): step is LoopStep => step.kind === 'loop' && step.id === frame.loop);
    if (depth > 0 && !loop) {
      visit.frames.length = depth;
      break;
    }
    const steps = loop?.steps ?? activity.steps;
    cursor = { frame, loop, ahead: steps.slice(steps.findIndex(({ id }) => id === frame.after) + 1) };
  }
  return cursor;
}
