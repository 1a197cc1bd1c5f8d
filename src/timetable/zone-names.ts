import { TempodagError } from '../base/errors.js';
import { suggest } from '../base/suggest.js';
import { tidy } from './typed.js';

const UTC = /^(utc|uct|gmt([+-]?0)?|z|zulu|universal|greenwich)$/i;
/** The IANA database's other names that have no slash. ICU also takes IST, CST and more, which stand for several zones. */
const SHORT_NAMES = [
  ...[
    'CET',
    'EET',
    'MET',
    'WET',
    'EST',
    'HST',
    'MST',
    'CST6CDT',
    'EST5EDT',
    'MST7MDT',
    'PST8PDT',
    'GB',
    'GB-Eire',
    'NZ',
  ],
  ...[
    'NZ-CHAT',
    'PRC',
    'ROC',
    'ROK',
    'W-SU',
    'Cuba',
    'Egypt',
    'Eire',
    'Hongkong',
    'Iceland',
    'Iran',
    'Israel',
    'Jamaica',
  ],
  ...['Japan', 'Kwajalein', 'Libya', 'Navajo', 'Poland', 'Portugal', 'Singapore', 'Turkey'],
];

/** The IANA spelling of a zone's name. */
export function parseZone(text: string): string {
  const typed = tidy(text, 'a time zone')
    .replace(/ ?\/ ?/g, '/')
    .replaceAll(' ', '_');
  if (UTC.test(typed)) return 'UTC';
  // Not through ICU, whose versions give these different names.
  const short = SHORT_NAMES.find((name) => name.toLowerCase() === typed.toLowerCase());
  if (short) return short;
  const known = typed.includes('/') ? resolveZone(typed) : undefined;
  if (known === undefined) {
    const all = Intl.supportedValuesOf('timeZone');
    const near = suggest(typed, all) ?? all.find((name) => name.toLowerCase().endsWith(`/${typed.toLowerCase()}`));
    const fix = near ? `Did you mean "${near}"?` : 'Use an IANA name, such as "America/New_York" or "UTC".';
    throw new TempodagError('bad_input', `"${text}" is not a time zone. ${fix}`);
  }
  // ICU answers with old names, such as Asia/Calcutta for Asia/Kolkata. The user's choice of city stands.
  const renamed =
    known.toLowerCase() !== typed.toLowerCase() && /^(africa|america|asia|atlantic|europe|pacific)\//i.test(typed);
  return renamed ? typed.toLowerCase().replace(/(?<![a-z])[a-z]/g, (letter) => letter.toUpperCase()) : known;
}

function resolveZone(timeZone: string): string | undefined {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}
