import { type ReactNode, useId, useState } from 'react';
import { canonical, type Json } from '../../../base/json.js';
import type { DagDetail, ParamField } from '../data/types.js';
import { Notice } from '../parts/status.js';
import { JsonField, parseField } from './json-field.js';
import { defaultOf, type Texts, toParams, toTexts } from './params-text.js';

const NOT_JSON = 'The params are not JSON';

/**
 * A form for a DAG's params, or raw JSON. `read` gives undefined for params that were left alone, and throws for a
 * slip. Defaults are the schema's to give: one such as today's date has changed since the deploy.
 */
export function useParams(params: DagDetail['params']): { editor: ReactNode; read: () => Json | undefined } {
  const { fields, defaults = {} } = params ?? {};
  const [texts, setTexts] = useState<Texts>(new Map());
  const [typed, setRaw] = useState<string>();
  /** Present while the params are raw JSON. */
  const raw = typed ?? (fields ? undefined : JSON.stringify(defaults, null, 2));
  const [slip, setSlip] = useState<string>();
  if (!params) return { editor: null, read: () => undefined };

  /** A param that still has its default is left out. */
  function fromRaw(text: string): Json {
    const given = parseField(text, NOT_JSON) ?? {};
    if (typeof given !== 'object' || Array.isArray(given)) return given;
    return Object.fromEntries(
      Object.entries(given).filter(([name, value]) => canonical(value) !== canonical(defaultOf(defaults, name))),
    );
  }

  function flip(all: ParamField[]): void {
    if (raw === undefined) return setRaw(JSON.stringify({ ...(defaults as object), ...toParams(all, texts) }, null, 2));
    const fitted = toTexts(all, fromRaw(raw));
    if (!fitted) throw new Error('The form cannot hold these params, so they stay JSON.');
    setTexts(fitted);
    setRaw(undefined);
  }

  function tryFlip(all: ParamField[]): void {
    try {
      flip(all);
      setSlip(undefined);
    } catch (error) {
      setSlip((error as Error).message);
    }
  }

  const editor = (
    <>
      {raw === undefined ? (
        fields?.map((field) => (
          <Field
            key={field.name}
            field={field}
            fallback={defaultOf(defaults, field.name)}
            text={texts.get(field.name) ?? ''}
            onChange={(text) => setTexts(new Map(texts).set(field.name, text))}
          />
        ))
      ) : (
        <JsonField label="Params, as JSON" rows={8} value={raw} onChange={setRaw} />
      )}
      {slip && <Notice tone="warning">{slip}</Notice>}
      {fields && (
        <button type="button" className="quiet flip" onClick={() => tryFlip(fields)}>
          {raw === undefined ? 'Edit as JSON' : 'Use the form'}
        </button>
      )}
    </>
  );
  function read(): Json | undefined {
    const given = raw === undefined ? toParams(fields!, texts) : fromRaw(raw);
    return canonical(given) === '{}' ? undefined : given;
  }
  return { editor, read };
}

interface FieldProps {
  field: ParamField;
  fallback: Json | undefined;
  text: string;
  onChange: (text: string) => void;
}

function Field({ field, fallback, text, onChange }: FieldProps) {
  const { name, type, required, description, choices = [true, false], min, max, format } = field;
  const id = useId();
  const shown = typeof fallback === 'string' && type !== 'json' ? fallback : JSON.stringify(fallback);
  const hint = fallback === undefined ? undefined : `Default: ${shown}`;
  const common = {
    id,
    required,
    value: text,
    'aria-describedby': description && `${id}-about`,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
  };

  return (
    <div className="field">
      <div>
        <label htmlFor={id}>{name}</label>
        <span className="muted">{[type === 'json' && ', as JSON', required && ' (required)']}</span>
      </div>
      {type === 'choice' || type === 'boolean' ? (
        <select {...common}>
          <option value="">{hint}</option>
          {choices.map((choice) => (
            <option key={JSON.stringify(choice)} value={JSON.stringify(choice)}>
              {String(choice)}
            </option>
          ))}
        </select>
      ) : type === 'json' ? (
        <textarea {...common} rows={2} spellCheck={false} placeholder={hint} />
      ) : type === 'string' ? (
        <input
          {...common}
          type={format === 'date' && !hint ? 'date' : 'text'}
          spellCheck={false}
          placeholder={hint ?? format}
        />
      ) : (
        <input {...common} type="number" min={min} max={max} step={type === 'integer' ? 1 : 'any'} placeholder={hint} />
      )}
      {description && (
        <span id={`${id}-about`} className="muted written">
          {description}
        </span>
      )}
    </div>
  );
}
