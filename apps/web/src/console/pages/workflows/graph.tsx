import type { RunGraph } from '@farhand/view-models';
import type { JSX } from 'preact';

const BOX = { width: 230, height: 34 };
const ROW = 62;
const LANE = 16;
const NAME_LENGTH = 26;

type Transition = RunGraph['transitions'][number];

/** Activities stand in one column. Jumps ahead pass on the right, and ways back on the left. */
export function Graph({ activities, transitions, current }: RunGraph & { current?: string }): JSX.Element {
  const rows = new Map(activities.map(({ id }, row) => [id, row]));
  const names = new Map(activities.map(({ id, name }) => [id, name]));
  const edges = transitions.map((edge) => ({ ...edge, start: rows.get(edge.from) ?? 0, end: rows.get(edge.to) ?? 0 }));
  const ahead = inLanes(edges.filter(({ start, end }) => end > start + 1));
  const back = inLanes(edges.filter(({ start, end }) => end <= start));
  const margin = (Math.max(0, ...[...ahead, ...back].map(({ lane }) => lane)) + 2) * LANE;
  const [width, height] = [BOX.width + 2 * margin, (activities.length - 1) * ROW + BOX.height + 4];

  const arrow = ({ from, to, label, taken }: Transition, line: string): JSX.Element => (
    <path class={taken ? 'edge taken' : 'edge'} d={line} marker-end={taken ? 'url(#taken)' : 'url(#open)'}>
      <title>{`${names.get(from) ?? from} to ${names.get(to) ?? to}${label ? `: ${label}` : ''}`}</title>
    </path>
  );
  const around = ({ start, end, lane }: Span & { lane: number }, side: number, outward: number): string =>
    `M${side} ${start * ROW + BOX.height * 0.7} h${outward * (lane + 1) * LANE} V${end * ROW + BOX.height * 0.3} H${side}`;
  return (
    <div class="pad graph">
      <svg width={width} height={height} viewBox={`${-margin} -2 ${width} ${height}`}>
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
        {edges
          .filter(({ start, end }) => end === start + 1)
          .map((edge) => arrow(edge, `M${BOX.width / 2} ${edge.start * ROW + BOX.height} V${edge.end * ROW}`))}
        {ahead.map((edge) => arrow(edge, around(edge, BOX.width, 1)))}
        {back.map((edge) => arrow(edge, around(edge, 0, -1)))}
        {activities.map(({ id, name, visits }, row) => (
          <g
            class={visits > 0 ? 'node visited' : 'node'}
            aria-current={id === current ? 'step' : undefined}
            transform={`translate(0 ${row * ROW})`}
          >
            <title>{name}</title>
            <rect {...BOX} rx="7" />
            <text x={BOX.width / 2} y={BOX.height / 2}>
              {name.length > NAME_LENGTH ? `${name.slice(0, NAME_LENGTH - 1)}…` : name}
              {visits > 1 && ` ×${visits}`}
            </text>
          </g>
        ))}
      </svg>
    </div>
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
