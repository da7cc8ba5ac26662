name: clearer
instructions: Search before you read a note whose number you do not know.
tools:
  search_notes:
    name: find_notes
    description: Finds the notes that mention a word, and gives their numbers.
    arguments:
      query: { description: One word to look for }
  delete_note: { hidden: true }
