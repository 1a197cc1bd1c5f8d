// Says what is wrong with params in terms of the JSON that was typed. Zod's own sentences speak of its types.

const KINDS = new Map([
  ['string', 'text in quotes'],
  ['number', 'a number'],
  ['int', 'a whole number'],
  ['boolean', 'true or false'],
  ['array', 'a list'],
  ['object', 'an object'],
  ['record', 'an object'],
]);
const BOUNDS: Record<string, string> = { '<=': 'at most', '<': 'less than', '>=': 'at least', '>': 'more than' };

const SENTENCES: [RegExp, (...parts: string[]) => string][] = [
  [/: Invalid input: expected \w+, received undefined/g, () => ' is required'],
  [/: Invalid input: expected (\w+), received \w+/g, (kind) => ` must be ${KINDS.get(kind) ?? kind}`],
  [/: Invalid option: expected one of ([^;]+)/g, (choices) => ` must be one of ${choices.replaceAll('|', ', ')}`],
  [/: Too (?:big|small): expected \w+ to (be|have) ([<>]=?)/g, (verb, bound) => ` must ${verb} ${BOUNDS[bound]} `],
  [/: Unrecognized keys?: /g, () => ' cannot have '],
];

/** A sentence that the schema's author wrote stays as it is. */
export function inParamWords(message: string): string {
  if (!message.startsWith('These params do not fit')) return message;
  return SENTENCES.reduce(
    (text, [pattern, say]) => text.replace(pattern, (_, ...parts: string[]) => say(...parts)),
    message.replace(/([:;] )params\./g, '$1'),
  );
}
