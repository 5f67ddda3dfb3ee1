- input: {email: sales@Example.org}
  output: {domain: example.org}
- input: {email: team@mail.example.net}
  output: {domain: mail.example.net}
- input: {email: null}
  output: {domain: null}
