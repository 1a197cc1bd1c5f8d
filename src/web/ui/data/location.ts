import { useEffect, useMemo } from 'react';
import { navigate, usePathname, useSearch } from 'wouter/use-browser-location';
import { type Query, withQuery } from './paths.js';

export { navigate };

/** One listener serves every plain `<a>`, which keeps a grid of thousands of links light. */
export function followLinks(): void {
  document.addEventListener('click', (event) => {
    const link = (event.target as Element).closest('a');
    const modified = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (!link || modified || link.target || link.hash || link.origin !== location.origin) return;
    event.preventDefault();
    navigate(link.pathname + link.search);
  });
}

/** The path's parts, decoded; none that name a page if it cannot be decoded. */
export function useSegments(): string[] {
  const segments = usePathname().split('/').filter(Boolean);
  try {
    return segments.map(decodeURIComponent);
  } catch {
    return ['?'];
  }
}

/** A view keeps its settings in the query string, so that a link shows what its sender saw. */
export function useQueryString() {
  const path = usePathname();
  const search = useSearch();
  const query = useMemo<Partial<Record<string, string>>>(
    () => Object.fromEntries(new URLSearchParams(search)),
    [search],
  );
  const linkWith = (changes: Query) => withQuery(path, { ...query, ...changes });
  return { query, linkWith, change: (changes: Query) => navigate(linkWith(changes), { replace: true }) };
}

export function useTitle(...parts: (string | undefined)[]): void {
  const title = [...parts, 'tempodag'].filter(Boolean).join(' · ');
  useEffect(() => {
    document.title = title;
  }, [title]);
}
