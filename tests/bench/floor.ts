// The floor: an empty program, compiled and started just as the hook is.
export {};
