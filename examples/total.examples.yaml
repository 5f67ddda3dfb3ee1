- input: {quantity: "2", price: "4.5"}
  output: {total: 9.0}
- input: {quantity: "3", price: NA}
  output: {total: null}
- input: {quantity: NA, price: "129"}
  output: {total: null}
