import { useEffect, useState, useSyncExternalStore } from 'react';
import { ApiError, request } from '../data/api.js';
import { addText } from './log-lines.js';

const RETRY_MS = 2000;
const REPAINT_MS = 80;

export interface Log {
  lines: string[];
  ended: boolean;
  error?: ApiError;
}

function onVisibility(changed: () => void): () => void {
  document.addEventListener('visibilitychange', changed);
  return () => document.removeEventListener('visibilitychange', changed);
}

/** Reads a log as it grows. A hidden tab lets go, since a browser has only six connections for all of its tabs. */
export function useLog(path: string): Log {
  const [log, setLog] = useState<Log>({ lines: [], ended: false });
  const [tries, setTries] = useState(0);
  const reading = useSyncExternalStore(onVisibility, () => !document.hidden) && !log.ended;

  useEffect(() => {
    if (!reading) return;
    const stop = new AbortController();
    const lines = [''];
    let timer: ReturnType<typeof setTimeout> | undefined;
    const paint = (ended: boolean) => {
      clearTimeout(timer);
      timer = undefined;
      setLog({ lines: lines.slice(0, lines.at(-1) ? undefined : -1), ended });
    };

    const read = async () => {
      const reader = (await request(path, { signal: stop.signal }))
        .body!.pipeThrough(new TextDecoderStream())
        .getReader();
      for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
        addText(lines, piece.value);
        timer ??= setTimeout(paint, REPAINT_MS, false);
      }
      paint(true);
    };
    read().catch((cause) => {
      if (stop.signal.aborted) return;
      const error = cause instanceof ApiError ? cause : new ApiError('offline', 'The log was cut off. Trying again…');
      setLog((before) => ({ ...before, error }));
      clearTimeout(timer);
      timer = setTimeout(setTries, RETRY_MS, tries + 1);
    });

    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [path, reading, tries]);
  return log;
}
