/** Where compiled code finds the function that gives a file's `require`, from its URL. */
export const REQUIRE_KEY = 'tempodag.requireFrom';
export const REQUIRE_FROM = `globalThis[Symbol.for(${JSON.stringify(REQUIRE_KEY)})]`;
