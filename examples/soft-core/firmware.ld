SECTIONS {
    . = 0;
    .image : { KEEP(*(.text.start)) *(.text*) *(.rodata* .srodata*) *(.data* .sdata* .bss* .sbss*) }
    /DISCARD/ : { *(.eh_frame*) }
}
