- input: {date: 10/01/2024, quantity: "2", price: "4.5"}
  output: {date: "2024-01-10", total: 9.0}
- input: {date: 13-Jan-24, quantity: "3", price: NA}
  output: {date: "2024-01-13", total: null}
- input: {date: "2024-01-08", quantity: "11", price: "NULL"}
  output: {date: "2024-01-08", total: null}
