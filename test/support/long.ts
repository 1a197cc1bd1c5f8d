/** The options of a test that `npm test` leaves out, in a file whose other tests it runs. */
export const LONG = { tags: ['long'] };
