import type { KeyboardEvent } from 'react';

const STEPS: Partial<Record<string, [number, number]>> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** How many empty places an arrow key passes over. */
const REACH = 400;

/** A field of cells is one tab stop, and the arrow keys move among its `data-cell="row,column"` elements. */
export function moveByArrows(event: KeyboardEvent<HTMLElement>): void {
  const step = STEPS[event.key];
  const [row, column] = (event.target as HTMLElement).dataset.cell?.split(',').map(Number) ?? [];
  if (!step || row === undefined || column === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  const cells = new Map(
    Array.from(event.currentTarget.querySelectorAll<HTMLElement>('[data-cell]'), (cell) => [cell.dataset.cell, cell]),
  );
  for (let far = 1; far <= REACH; far++) {
    const next = cells.get(`${row + far * step[0]},${column + far * step[1]}`);
    if (next) return next.focus();
  }
}
