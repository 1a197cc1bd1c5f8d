import { useQuery } from '@tanstack/react-query';

/** Loads a part of the bundle. React's own `lazy` would keep its fallback up for 300 ms, however soon the code came. */
export function useCode<Component>(name: string, load: () => Promise<{ default: Component }>, enabled = true) {
  const queryFn = async () => (await load()).default;
  // A failed load stays in the cache, and must not break the views that do not need it.
  return useQuery({ queryKey: ['code', name], queryFn, enabled, staleTime: 'static', throwOnError: enabled }).data;
}
