import { useVirtualizer } from '@tanstack/react-virtual';
import { useRef } from 'react';

/** Of a long list of equal rows, gives the ones near the visible part of `scroller`, and the space that the rest take. */
export function useVisibleRows<Row>(rows: Row[], rowHeight: number) {
  const scroller = useRef<HTMLDivElement>(null);
  const items = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
  }).getVirtualItems();
  return {
    scroller,
    visible: items.map(({ index }) => ({ index, row: rows[index]! })),
    space: { height: rows.length * rowHeight, paddingTop: items[0]?.start ?? 0 },
  };
}
