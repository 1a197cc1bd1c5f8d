import { useSyncExternalStore } from 'react';

type Name = 'theme' | 'zone' | 'name';

function subscribe(changed: () => void): () => void {
  addEventListener('storage', changed);
  return () => removeEventListener('storage', changed);
}

/** A choice that this browser remembers. It is empty until made. */
export function usePreference(name: Name): [string, (value: string) => void] {
  const key = `tempodag.${name}`;
  const choose = (value: string) => {
    localStorage.setItem(key, value);
    // Browsers tell only the other tabs.
    dispatchEvent(new Event('storage'));
  };
  return [useSyncExternalStore(subscribe, () => localStorage.getItem(key) ?? ''), choose];
}
