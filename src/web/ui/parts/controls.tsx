import { ChevronLeft, ChevronRight, Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCount } from '../data/states.js';

interface TabsProps {
  label: string;
  current: string;
  tabs: { id: string; name: string; href: string }[];
  children?: ReactNode;
}

export const Tabs = ({ label, current, tabs, children }: TabsProps) => (
  <div className="tabs">
    <nav aria-label={label}>
      {tabs.map(({ id, name, href }) => (
        <a key={id} href={href} aria-current={id === current ? 'page' : undefined}>
          {name}
        </a>
      ))}
    </nav>
    {children}
  </div>
);

interface SearchProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

export const SearchBox = ({ label, value, onChange }: SearchProps) => (
  <label className="search">
    <Search />
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  </label>
);

interface FilterProps extends SearchProps {
  /** What no choice is called. */
  all: string;
  choices: string[];
  nameOf?: (choice: string) => string;
}

/** A choice from the URL stays listed after its last match has gone, or it would empty the list unseen. */
export const Filter = ({ label, all, choices, nameOf = String, value, onChange }: FilterProps) => (
  <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
    <option value="">{all}</option>
    {[...new Set([...choices, value])].filter(Boolean).map((choice) => (
      <option key={choice} value={choice}>
        {nameOf(choice)}
      </option>
    ))}
  </select>
);

interface PagerProps {
  offset: number;
  size: number;
  total: number;
  onChange: (offset: number) => void;
}

export function Pager({ offset, size, total, onChange }: PagerProps) {
  if (total <= size && offset === 0) return null;
  return (
    <div className="pager">
      <span>
        {formatCount(Math.min(offset + 1, total))}–{formatCount(Math.min(offset + size, total))} of {formatCount(total)}
      </span>
      <button aria-label="Previous page" disabled={offset === 0} onClick={() => onChange(Math.max(0, offset - size))}>
        <ChevronLeft />
      </button>
      <button aria-label="Next page" disabled={offset + size >= total} onClick={() => onChange(offset + size)}>
        <ChevronRight />
      </button>
    </div>
  );
}

/** Labelled values in a row. One that is absent is left out. */
export const Facts = ({ facts }: { facts: Record<string, ReactNode> }) => (
  <dl className="facts">
    {Object.entries(facts).map(
      ([name, value]) =>
        Boolean(value) && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ),
    )}
  </dl>
);

export const Columns = ({ names }: { names: string[] }) => (
  <thead>
    <tr>
      {names.map((name) => (
        <th key={name} scope="col">
          {name}
        </th>
      ))}
    </tr>
  </thead>
);

export const JsonText = ({ value }: { value: unknown }) => (
  <pre className="code" tabIndex={0}>
    {JSON.stringify(value, null, 2)}
  </pre>
);
