/** Letters and digits are those of any script, since a version 3 suite makes its ids from titles. */
export const CASE_ID = /^[\p{L}\p{M}\p{N}_-]{1,128}$/u;
