import type { MouseEvent } from 'react';
import { CartesianGrid, Line, LineChart, Tooltip, XAxis, YAxis } from 'recharts';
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

export default function Chart({ dates, lines, height, format, formatTick = format }: ChartProps) {
  const rows = dates.map((date, position) => ({ date, position }));
  const radius = dates.length > 200 ? 1.5 : 3;
  const lastPoint = lines[0]?.values.findLastIndex((value) => value !== undefined);

  function point(row: number, { cx, cy, index }: { cx?: number; cy?: number; index: number }) {
    const line = lines[row]!;
    const value = line.values[index];
    if (value === undefined || cx === undefined || cy === undefined) return null;
    const [href, failed] = [line.linkAt(index), line.hasFailed(index)];
    return (
      <a
        key={index}
        className="point"
        href={href}
        aria-label={`${line.name}, ${dates[index]}: ${format(value)}${failed ? ', failed' : ''}`}
        data-cell={`${row},${index}`}
        tabIndex={row === 0 && index === lastPoint ? 0 : -1}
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
  }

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
          dataKey="date"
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
            <Values lines={lines} date={String(label)} position={dates.indexOf(String(label))} format={format} />
          )}
        />
        {lines.map(({ values }, row) => (
          <Line
            key={row}
            dataKey={({ position }: (typeof rows)[number]) => values[position]}
            stroke={LOOKS[row]!.colour}
            strokeDasharray={LOOKS[row]!.dash}
            strokeWidth={1.5}
            dot={(props) => point(row, props)}
            activeDot={false}
            isAnimationActive={false}
          />
        ))}
      </LineChart>
    </div>
  );
}

function Values({
  lines,
  date,
  position,
  format,
}: Pick<ChartProps, 'lines' | 'format'> & { date: string; position: number }) {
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
