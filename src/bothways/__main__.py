from bothways.cli import main

raise SystemExit(main())
