import { type Json, parseJson } from '../../../base/json.js';

interface JsonFieldProps {
  label: string;
  rows: number;
  value: string;
  onChange: (value: string) => void;
}

export const JsonField = ({ label, rows, value, onChange }: JsonFieldProps) => (
  <label className="field">
    {label}
    <textarea rows={rows} spellCheck={false} value={value} onChange={(event) => onChange(event.target.value)} />
  </label>
);

/** Undefined for an empty field. `fault` begins the error for other text that is not JSON. */
export function parseField(text: string, fault: string): Json | undefined {
  try {
    return text.trim() ? parseJson(text) : undefined;
  } catch (cause) {
    if (cause instanceof RangeError) throw cause;
    throw new Error(`${fault}: ${(cause as Error).message}`, { cause });
  }
}
