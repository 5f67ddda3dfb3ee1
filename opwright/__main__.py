from opwright.cli.main import main

raise SystemExit(main())
