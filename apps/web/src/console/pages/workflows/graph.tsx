import type { RunBranch, RunGraph } from '@farhand/view-models';
import type { JSX } from 'preact';

const HEIGHT = 34;
const WIDTH = { alone: 230, beside: 160 };
const GAP = 14;
const ROW = 70;
const LANE = 16;
const CHARACTER = 8.5;
/** On a narrow screen it shrinks this far, and then scrolls, so that the names can still be read. */
const MIN_SCALE = 0.7;

type Transition = RunGraph['transitions'][number];

interface Box {
  row: number;
  x: number;
  width: number;
}

/** Activities stand in one column, and those of a fan side by side. Jumps ahead pass on the right, and ways back on the left. */
export function Graph({ activities, transitions, branches }: RunGraph & { branches: RunBranch[] }): JSX.Element {
  const boxes = placed(activities);
  const names = new Map(activities.map(({ id, name }) => [id, name]));
  const edges = transitions.flatMap((edge) => {
    const [tail, head] = [boxes.get(edge.from), boxes.get(edge.to)];
    return tail && head ? { ...edge, tail, head, start: tail.row, end: head.row } : [];
  });
  type Edge = (typeof edges)[number];
  const ahead = inLanes(edges.filter(({ start, end }) => end > start + 1));
  const back = inLanes(edges.filter(({ start, end }) => end <= start));
  const half = Math.max(...[...boxes.values()].map(({ x }) => -x));
  const reach = half + (Math.max(0, ...[...ahead, ...back].map(({ lane }) => lane)) + 2) * LANE;
  const height = (activities.at(-1)?.row ?? 0) * ROW + HEIGHT + 4;
  const arrow = ({ from, to, label, taken }: Transition, line: string): JSX.Element => (
    <path class={taken ? 'edge taken' : 'edge'} d={line} marker-end={taken ? 'url(#taken)' : 'url(#open)'}>
      <title>{`${names.get(from) ?? from} to ${names.get(to) ?? to}${label ? `: ${label}` : ''}`}</title>
    </path>
  );
  const middle = ({ x, width }: Box): number => x + width / 2;
  const down = ({ tail, head, start, end }: Edge): string =>
    `M${middle(tail)} ${start * ROW + HEIGHT} v${(ROW - HEIGHT) / 2 - 3} H${middle(head)} V${end * ROW}`;
  // A box that has neighbours is left from below and entered from above, so that no line crosses them.
  const around = ({ tail, head, start, end, lane }: Edge & { lane: number }, outward: number): string => {
    const side = (outward * WIDTH.alone) / 2;
    const leave =
      tail.width === WIDTH.alone
        ? `M${side} ${start * ROW + HEIGHT * 0.7}`
        : `M${middle(tail)} ${start * ROW + HEIGHT} v7`;
    const enter =
      head.width === WIDTH.alone ? `V${end * ROW + HEIGHT * 0.3} H${side}` : `V${end * ROW - 13} H${middle(head)} v13`;
    return `${leave} H${outward * (half + (lane + 1) * LANE)} ${enter}`;
  };
  // Lines share stretches, so those that were taken are drawn last.
  const lines = [
    ...edges.filter(({ start, end }) => end === start + 1).map((edge) => [edge, down(edge)] as const),
    ...ahead.map((edge) => [edge, around(edge, 1)] as const),
    ...back.map((edge) => [edge, around(edge, -1)] as const),
  ].sort(([a], [b]) => Number(a.taken) - Number(b.taken));
  return (
    <div class="pad graph">
      <svg
        width={2 * reach}
        height={height}
        viewBox={`${-reach} -2 ${2 * reach} ${height}`}
        style={{ minWidth: `${2 * reach * MIN_SCALE}px` }}
      >
        {['open', 'taken'].map((id) => (
          <marker
            id={id}
            class={id}
            markerUnits="userSpaceOnUse"
            markerWidth="8"
            markerHeight="8"
            refX="8"
            refY="4"
            orient="auto"
          >
            <path d="M0 0L8 4L0 8z" />
          </marker>
        ))}
        {lines.map(([edge, line]) => arrow(edge, line))}
        {activities.map(({ id, name, visits, row, isCurrent }) => {
          const { x = 0, width = 0 } = boxes.get(id) ?? {};
          const own = branches.filter(({ activity }) => activity === id);
          const tally = own.length > 1 ? ` ${own.filter(({ returned }) => returned).length}/${own.length}` : '';
          const marks = tally + (visits > 1 ? ` ×${visits}` : '');
          const room = Math.floor(width / CHARACTER) - marks.length;
          return (
            <g
              class={visits > 0 ? 'node visited' : 'node'}
              aria-current={isCurrent ? 'step' : undefined}
              transform={`translate(${x} ${row * ROW})`}
            >
              <title>{tally ? `${name}:${tally} returned` : name}</title>
              <rect width={width} height={HEIGHT} rx="7" />
              <text x={width / 2} y={HEIGHT / 2}>
                {(name.length > room ? `${name.slice(0, room - 1)}…` : name) + marks}
              </text>
            </g>
          );
        })}
      </svg>
    </div>
  );
}

/** Each row is centred on 0. */
function placed(activities: RunGraph['activities']): Map<string, Box> {
  return new Map(
    activities.map(({ id, row }) => {
      const beside = activities.filter((other) => other.row === row).map((other) => other.id);
      const width = beside.length > 1 ? WIDTH.beside : WIDTH.alone;
      return [id, { row, width, x: (beside.indexOf(id) - beside.length / 2) * (width + GAP) + GAP / 2 }];
    }),
  );
}

interface Span {
  start: number;
  end: number;
}

/** Each edge gets the innermost lane that no other edge uses on its rows, the short ones first. */
function inLanes<Edge extends Span>(edges: Edge[]): (Edge & { lane: number })[] {
  const top = ({ start, end }: Span): number => Math.min(start, end);
  const bottom = ({ start, end }: Span): number => Math.max(start, end);
  const placed: (Edge & { lane: number })[] = [];
  for (const edge of [...edges].sort((a, b) => bottom(a) - top(a) - (bottom(b) - top(b)))) {
    const crossed = placed.filter((other) => top(other) <= bottom(edge) && top(edge) <= bottom(other));
    let lane = 0;
    while (crossed.some((other) => other.lane === lane)) lane += 1;
    placed.push({ ...edge, lane });
  }
  return placed;
}
