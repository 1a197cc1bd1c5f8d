import type { MouseEvent } from 'react';
import {
  CartesianGrid,
  DefaultZIndexes,
  Line,
  LineChart,
  Tooltip,
  useXAxisScale,
  useYAxisScale,
  XAxis,
  YAxis,
  ZIndexLayer,
} from 'recharts';
import { navigate } from '../data/location.js';
import { moveByArrows } from '../parts/arrow-keys.js';

export interface ChartLine {
  name: string;
  /** One for each date. */
  values: (number | undefined)[];
  hasFailed(position: number): boolean;
  linkAt(position: number): string;
}

interface ChartProps {
  dates: string[];
  lines: ChartLine[];
  height: number;
  format: (value: number) => string;
  formatTick?: (value: number) => string;
}

/** Each has a dash of its own too, so colour is never the only sign. Red is kept for failures. */
const LOOKS = [
  { colour: 'var(--accent)' },
  { colour: 'var(--green)', dash: '7 3' },
  { colour: 'var(--amber)', dash: '2 3' },
  { colour: 'var(--blue)', dash: '10 3 2 3' },
  { colour: 'var(--violet)', dash: '4 4' },
  { colour: 'var(--text)', dash: '1 5' },
  { colour: 'var(--muted)', dash: '14 4' },
];

/** The page's own listener follows only HTML links. */
function follow(event: MouseEvent, href: string): void {
  if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  navigate(href);
}

/** A line's own dots are made anew whenever it is drawn again, which would drop the keyboard's focus. */
function Points({ dates, lines, format }: Pick<ChartProps, 'dates' | 'lines' | 'format'>) {
  const [xOf, yOf] = [useXAxisScale(), useYAxisScale()];
  const radius = dates.length > 200 ? 1.5 : 3;
  const lastPoint = lines[0]?.values.findLastIndex((value) => value !== undefined);

  const points = lines.flatMap((line, row) =>
    line.values.map((value, position) => {
      if (value === undefined) return null;
      const [cx = 0, cy = 0] = [xOf?.(position), yOf?.(value)];
      const [href, failed] = [line.linkAt(position), line.hasFailed(position)];
      return (
        <a
          key={`${line.name} ${href}`}
          className="point"
          href={href}
          aria-label={`${line.name}, ${dates[position]}: ${format(value)}${failed ? ', failed' : ''}`}
          data-cell={`${row},${position}`}
          tabIndex={row === 0 && position === lastPoint ? 0 : -1}
          onClick={(event) => follow(event, href)}
        >
          {failed ? (
            <path d={`M${cx - 4} ${cy - 4}l8 8m0-8l-8 8`} className="failed" />
          ) : (
            <circle cx={cx} cy={cy} r={radius} fill={LOOKS[row]!.colour} />
          )}
          <circle className="target" cx={cx} cy={cy} r={2 * radius + 1} />
        </a>
      );
    }),
  );
  return <ZIndexLayer zIndex={DefaultZIndexes.scatter}>{points}</ZIndexLayer>;
}

export default function Chart({ dates, lines, height, format, formatTick = format }: ChartProps) {
  const rows = dates.map((_, position) => ({ position }));
  return (
    <div onKeyDown={moveByArrows}>
      <ul className="legend" aria-label="Legend">
        {lines.map(({ name }, row) => (
          <li key={row}>
            <svg width={26} height={4} aria-hidden>
              <path d="M0 2h26" stroke={LOOKS[row]!.colour} strokeDasharray={LOOKS[row]!.dash} strokeWidth={2} />
            </svg>
            {name}
          </li>
        ))}
      </ul>
      <LineChart
        responsive
        width="100%"
        height={height}
        data={rows}
        margin={{ top: 12, right: 12 }}
        accessibilityLayer={false}
      >
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          dataKey="position"
          tickFormatter={(position: number) => dates[position] ?? ''}
          stroke="var(--edge)"
          tick={{ fill: 'var(--muted)' }}
          minTickGap={40}
          padding={{ left: 12, right: 12 }}
        />
        <YAxis
          width={56}
          axisLine={false}
          tickLine={false}
          tick={{ fill: 'var(--muted)' }}
          tickFormatter={formatTick}
        />
        <Tooltip
          isAnimationActive={false}
          cursor={{ stroke: 'var(--edge)', pointerEvents: 'none' }}
          content={({ label }) => (
            <Values lines={lines} date={dates[Number(label)]} position={Number(label)} format={format} />
          )}
        />
        {lines.map(({ values }, row) => (
          <Line
            key={row}
            dataKey={({ position }: (typeof rows)[number]) => values[position]}
            stroke={LOOKS[row]!.colour}
            strokeDasharray={LOOKS[row]!.dash}
            strokeWidth={1.5}
            dot={false}
            activeDot={false}
            isAnimationActive={false}
          />
        ))}
        <Points dates={dates} lines={lines} format={format} />
      </LineChart>
    </div>
  );
}

function Values({
  lines,
  date,
  position,
  format,
}: Pick<ChartProps, 'lines' | 'format'> & { date?: string; position: number }) {
  return (
    <div className="card values">
      <strong>{date}</strong>
      {lines.map(
        ({ name, values: { [position]: value } }, row) =>
          value !== undefined && (
            <div key={row} className="row">
              <span className="clipped muted">{name}</span>
              <span className="number push">{format(value)}</span>
            </div>
          ),
      )}
    </div>
  );
}
