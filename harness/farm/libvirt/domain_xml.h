/* A machine as a libvirt domain: the counterpart of guest/qemu_command.h. */
#pragma once

#include "guest/machine.h"

#define DOMAIN_CHANNEL "archrig"

/* As libvirt spells them. */
const char *domain_architecture(const Target *target);
char *domain_machine_type(const Target *target);

/* All of a domain but its name and the host's paths of its images, for domain_xml_complete(). */
typedef struct {
    char *os_type, *command_line, *rest;
} DomainXml;

DomainXml domain_xml_make(const Machine *machine);
void domain_xml_clear(DomainXml *xml);

char *domain_xml_complete(const DomainXml *xml, const char *name, const char *kernel,
                          const char *initramfs);
