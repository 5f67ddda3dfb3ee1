- input: {text: A lovely hotel. We stayed 2 nights.}
  output: {sentiment: positive, nights: 2}
- input: {text: Five nights in a filthy room.}
  output: {sentiment: negative, nights: 5}
