/** A logical date in the DAG's zone: `2024-10-01`, `2024-10-01 02:00`, full ISO 8601, or `latest`. */
export type DateInput = string | Date;

/** Both ends are inclusive, need not be ticks, and take a bare day as the whole day. */
export interface DateRange {
  from: DateInput;
  to: DateInput;
}
