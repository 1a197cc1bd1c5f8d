// What to write instead of a cron expression that does not have five fields.

/** Other schedulers add seconds or a year, and disagree on where. So a message gives each reading that fits. */
export function fieldCountHint(fields: string[], isCron: (text: string) => boolean): string {
  const readings: [when: string, extra: boolean, five: string[]][] = [
    ['the first is seconds', fields.length === 6 && /^0+$/.test(fields[0]!), fields.slice(1)],
    ['the last is the year', fields.length === 6 && fields[5] === '*', fields.slice(0, 5)],
    ['the last is seconds', fields.length === 6 && /^0+$/.test(fields[5]!), fields.slice(0, 5)],
    [
      'the first is seconds and the last is the year',
      fields.length === 7 && /^0+$/.test(fields[0]!) && fields[6] === '*',
      fields.slice(1, 6),
    ],
  ];
  const fitting = readings.filter(([, extra, five]) => extra && isCron(five.join(' ')));
  const hints = fitting.map(([when, , five]) => `If ${when}, write "${five.join(' ')}".`);
  if (fitting.some(([, , five]) => /(?<![#/])\d/.test(five[4]!))) hints.push('Here Sunday is 0, and Monday is 1.');
  if (hints.length > 0) return hints.join(' ');
  return fields.length > 5
    ? "For seconds, use every('30s'), and for years, `start` and `end`."
    : "For a fixed length, use every('90m').";
}
