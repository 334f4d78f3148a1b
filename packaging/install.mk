# `make install`, `make uninstall` and `make deb`.

PREFIX ?= /usr/local
INSTALLED = $(DESTDIR)$(PREFIX)

# archrig finds these relative to itself, so an installed tree can be moved.
DATA = $(wildcard images/*.sh images/kernel/* targets/*.yml harness/agent/*.[ch] \
	harness/wire/*.[ch] cases/include/archrig/*.h)
DOCUMENTS = $(wildcard README.md docs/*.md docs/*.png docs/*.svg ci/github/*.yml ci/gitlab.yml \
	ci/pre-push.sh)

.PHONY: install uninstall deb check-prefix

check-prefix:
	@[ ! -e "$(INSTALLED)/share/archrig/Makefile" ] || \
		{ echo "$(INSTALLED)/share/archrig is a checkout; choose another PREFIX" >&2; exit 1; }

$(BUILD)/archrig.1: $(BUILD)/archrig packaging/manual.sh packaging/archrig.1.in
	packaging/manual.sh $(BUILD)/archrig >$@.new && mv $@.new $@

# Whatever an older version left among the agent's sources would be compiled into it.
install: check-prefix all $(BUILD)/archrig.1
	rm -rf "$(INSTALLED)/share/archrig/harness"
	install -D -m 755 $(BUILD)/archrig "$(INSTALLED)/bin/archrig"
	$(if $(MODULE),install -D -m 644 -t "$(INSTALLED)/lib/archrig" $(MODULE))
	install -D -m 644 $(BUILD)/archrig.1 "$(INSTALLED)/share/man/man1/archrig.1"
	install -D -m 644 packaging/completion.sh "$(INSTALLED)/share/bash-completion/completions/archrig"
	@for file in $(DATA); do \
		install -D -m $$([ -x $$file ] && echo 755 || echo 644) $$file "$(INSTALLED)/share/archrig/$$file" || exit; \
	done
	@for file in $(DOCUMENTS); do install -D -m 644 $$file "$(INSTALLED)/share/doc/archrig/$$file" || exit; done

uninstall: check-prefix
	rm -f "$(INSTALLED)/bin/archrig" "$(INSTALLED)/share/man/man1/archrig.1" \
		"$(INSTALLED)/share/bash-completion/completions/archrig"
	rm -rf "$(INSTALLED)/share/archrig/harness" "$(INSTALLED)/share/doc/archrig" "$(INSTALLED)/lib/archrig"
	@for file in $(DATA); do rm -f "$(INSTALLED)/share/archrig/$$file"; done
	[ ! -d "$(INSTALLED)/share/archrig" ] || find "$(INSTALLED)/share/archrig" -type d -empty -delete

deb: all $(BUILD)/archrig.1
	rm -rf $(BUILD)/deb
	$(MAKE) -s install DESTDIR=$(BUILD)/deb/debian/archrig PREFIX=/usr
	packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)
