import { DomainError } from '@farhand/protocol';
import { type Bag, holds, lookUp, rootOf } from '../conditions/expression.js';
import { type CheckpointStep, type LoopStep, type Step, TERMINAL, baseId } from '../definitions/model.js';
import { branchesInFlight } from '../runs/position.js';
import { type Branch, type Frame, RunState } from '../runs/run-state.js';
import { ask } from './checkpoints.js';
import { proofsOf } from './gates.js';
import { follow, forcedWay, illegalMove, legalNow } from './moving.js';
import { requireProofs } from './obligations.js';
import { type Way, endingAnswer } from './routing.js';
import type { Turn } from './turn.js';
import { assignmentsOf, reportVariables, requireOutputs, setVariables } from './variables.js';
import { withdrawIfOutdated, withdrawLostExit } from './withdrawal.js';

// Here the server walks the steps and the agent does only those that it is handed, so every gate's inputs are known.

const MAX_MOVES = 5000;

/** The steps that can be done now, or else the activities to choose from. Neither, while it waits or at the end. */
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
  // A branch's own session takes it no further than the meeting point, whose gates are about the run's session.
  const own = turn.branch?.worktree ? turn.branch : undefined;
  withdrawLostExit(turn);
  for (let moves = 0; moves < MAX_MOVES; moves++) {
    if (state.ended || state.waiting || own?.returned) return {};
    turn.branch ??= sharedBranchDue(state);
    if (!turn.branch && branchesInFlight(state).length > 0) return {};
    const cursor = state.visit && cursorOf(turn);
    const step = cursor?.ahead[0];
    if (cursor && step) {
      const isHanded = turn.visit?.handed.includes(step.id);
      if (step.kind === 'checkpoint') passCheckpoint(turn, step, cursor.frame);
      else if (!isHanded && !holds(step.gate, turn.bag)) cursor.frame.after = step.id;
      else if (step.kind === 'loop') beginPass(turn, step, 1);
      else return { steps: batchOf(cursor.ahead) };
    } else if (cursor?.loop) {
      turn.current.visit.frames.pop();
      beginPass(turn, cursor.loop, cursor.frame.pass + 1);
    } else {
      const ways = new Map(legalNow(turn).map((way) => [choiceOf(way), way]));
      if (ways.size > 1 && choice === undefined) return { choices: [...ways.keys()] };
      leave(turn, [...ways.values()], ways.size > 1 ? choice : undefined);
      if (ways.size > 1) choice = undefined;
    }
  }
  throw new DomainError(
    'workflow_invalid',
    `${turn.run.workflowId} goes round without coming to a step.`,
    'Correct its loops or exits.',
  );
}

/** The branches that have no worktree share the run's session, and are handed out one after another. */
export function sharedBranchDue(state: RunState): Branch | undefined {
  return branchesInFlight(state).find(({ worktree }) => !worktree);
}

function choiceOf({ id = '', to }: Way): string {
  return typeof to === 'string' ? to : id;
}

function leave(turn: Turn, legal: Way[], choice: string | undefined): void {
  const way = legal.find((open) => choice === undefined || choice === choiceOf(open) || choice === open.id);
  const move = choice === undefined ? undefined : { targets: [choice] };
  if (!way) turn.object(illegalMove(turn, move, legal));
  follow(turn, way ?? (move ? forcedWay(turn, move, legal) : (turn.current.activity.exits[0] ?? { to: TERMINAL })));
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
  else if (given && given === endingAnswer(activity, visit.answers))
    visit.frames = [{ pass: 1, after: activity.steps.at(-1)?.id }];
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
