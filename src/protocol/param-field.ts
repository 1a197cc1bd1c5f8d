/** One param, as far as a form needs to know it. The schema itself is code, and stays on the workers. */
export interface ParamField {
  name: string;
  /** `json` is for all that the others cannot hold, such as a list. */
  type: (typeof PARAM_TYPES)[number];
  required?: true;
  description?: string;
  /** The values of a `choice`. */
  choices?: (string | number)[];
  min?: number;
  max?: number;
  /** Such as `date` or `email`. */
  format?: string;
}

export const PARAM_TYPES = ['string', 'number', 'integer', 'boolean', 'choice', 'json'] as const;
