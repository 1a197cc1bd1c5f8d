document.title = 'tempodag';
