// Collects samples, and sets them against the targets.

export interface Sample {
  seconds: number;
  megabytes?: number;
}

const median = (values: number[]) => {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)]! + sorted[Math.floor(sorted.length / 2)]!) / 2;
};
const rounded = (value: number) => Number(value.toPrecision(3));

export class Figures {
  private readonly samples = new Map<string, Sample[]>();
  private readonly verdicts: Record<string, { value: number; 'at most': number; met: boolean }> = {};

  constructor(private readonly mostRounds = Infinity) {}

  /** Takes the measures in turn, so that a noisy minute hits all alike, and swaps their order in every round. */
  async interleave(rounds: number, measures: Record<string, () => Promise<Sample>>): Promise<void> {
    const entries = Object.entries(measures);
    for (let round = 0; round < Math.min(rounds, this.mostRounds); round++, entries.reverse()) {
      for (const [name, measure] of entries) {
        const sample = await measure();
        this.samples.set(name, [...(this.samples.get(name) ?? []), sample]);
        console.error(`${name}: ${rounded(sample.seconds)} s`);
      }
    }
  }

  seconds(name: string): number {
    return median(this.samples.get(name)!.map(({ seconds }) => seconds));
  }

  worst(name: string): number {
    return Math.max(...this.samples.get(name)!.map(({ seconds }) => seconds));
  }

  megabytes(name: string): number {
    return Math.round(Math.max(...this.samples.get(name)!.map(({ megabytes = NaN }) => megabytes)));
  }

  target(name: string, value: number, most: number): void {
    this.verdicts[name] = { value: rounded(value), 'at most': most, met: value <= most };
  }

  ratio(name: string, other: string, most: number): void {
    this.target(`${name} / ${other}`, this.seconds(name) / this.seconds(other), most);
  }

  print(): void {
    const rows = [...this.samples].map(([name, samples]) => {
      const all = samples.map(({ seconds }) => seconds);
      const [least, most] = [Math.min(...all), Math.max(...all)].map(rounded);
      const row = { samples: all.length, 'median (s)': rounded(this.seconds(name)), least, most };
      return [name, { ...row, ...(this.megabytes(name) > 0 && { 'peak (MB)': this.megabytes(name) }) }];
    });
    console.table(Object.fromEntries(rows));
    console.table(this.verdicts);
  }
}
